--- Keeps code lenses on the screen, and true.
local M = {}

local PENDING = "proving…"

local function is_verdict(title)
  return vim.list_contains({ "proved", "bounded", "wrong", "unknown" }, title:match("^(%l+): "))
end

--- Neovim 0.12 draws a lens as a virtual line, and leaves it until it has a new list.
local function redraw_as_pending(client, buffer)
  local namespace = vim.api.nvim_create_namespace("nvim.lsp.codelens:" .. client.id)
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buffer, namespace, 0, -1, { details = true })) do
    local id, row, column, details = unpack(mark)
    for _, chunk in ipairs(vim.tbl_get(details, "virt_lines", 1) or {}) do
      if is_verdict(chunk[1]) then
        chunk[1] = PENDING
        local options = { id = id, virt_lines = details.virt_lines, virt_lines_above = true, strict = false }
        vim.api.nvim_buf_set_extmark(buffer, namespace, row, column, options)
      end
    end
  end
end

--- Neovim asks for lenses only when typing pauses. Until then a verdict would be about another text.
local function withdraw_verdicts(client, buffer)
  local is_new_api = vim.lsp.codelens.enable ~= nil
  local had_verdict = false
  for _, each in ipairs(vim.lsp.codelens.get(is_new_api and { bufnr = buffer } or buffer)) do
    local command = (each.lens or each).command
    if command and is_verdict(command.title) then
      command.title, had_verdict = PENDING, true
    end
  end
  if is_new_api then
    redraw_as_pending(client, buffer)
  elseif had_verdict then
    vim.lsp.codelens.clear(client.id, buffer)
  end
end

function M.show(client, buffer)
  vim.api.nvim_buf_attach(buffer, false, {
    on_lines = function()
      withdraw_verdicts(client, buffer)
      return not client.attached_buffers[buffer] -- That ends the calls.
    end,
  })
  if vim.lsp.codelens.enable then
    return vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
  local function refresh() -- Neovim 0.11 leaves this to us.
    vim.lsp.codelens.refresh({ bufnr = buffer })
  end
  -- It takes no request to refresh them either, but each verdict comes with diagnostics.
  vim.api.nvim_create_autocmd({ "TextChanged", "InsertLeave", "DiagnosticChanged" }, {
    group = vim.api.nvim_create_augroup("irls.lenses." .. buffer, {}),
    buffer = buffer,
    callback = refresh,
  })
  refresh()
end

--- Neovim 0.12 ignores the server's request while a buffer has a timer for its lenses, and keeps that
--- timer once it has fired. So after one edit, no verdict would show.
function M.refresh(failure, result, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  for buffer in pairs(client and client.attached_buffers or {}) do
    local provider = vim.tbl_get(package.loaded, "vim.lsp._capability", "all", "codelens", "active", buffer)
    if provider and provider.reset_timer then
      provider:reset_timer()
    end
  end
  local default = vim.lsp.handlers[context.method]
  return default and default(failure, result, context) or vim.NIL
end

return M
