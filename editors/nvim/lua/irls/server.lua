--- Finding the server, and asking it things.
local M = {}

M.INSTALL = "Install it with `pipx install .` in a clone of irls, or say where it is: "
  .. "vim.lsp.config('irls', { cmd = { '/path/to/irls', '--stdio' } })"

M.NOT_ATTACHED = "the server is not attached to this buffer. See :checkhealth irls"

function M.tell(message, level)
  vim.notify("irls: " .. message, level or vim.log.levels.INFO)
end

--- The configured command, unless it is a function.
---@return string[]?
function M.command()
  local command = vim.lsp.config.irls.cmd
  return type(command) == "table" and command or nil
end

function M.warn_if_missing()
  local command = M.command()
  if command and vim.fn.executable(command[1]) == 0 then
    M.tell(("cannot find the program '%s'. %s"):format(command[1], M.INSTALL), vim.log.levels.WARN)
  end
end

local function is_on(option)
  return option ~= false and option ~= 0
end

function M.on_attach(client, buffer)
  if is_on(vim.g.irls_inlay_hints) and client:supports_method("textDocument/inlayHint") then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
  if is_on(vim.g.irls_code_lens) and client:supports_method("textDocument/codeLens") then
    require("irls.lenses").show(client, buffer)
  end
end

---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ name = "irls", bufnr = buffer })[1]
end

--- Send a request about a buffer. A failure is shown to the user, and `receive` is not called.
---@param params table|fun(client: vim.lsp.Client): table
---@param receive fun(result: any, client: vim.lsp.Client)
function M.request(buffer, method, params, receive)
  local client = M.client(buffer)
  if not client then
    return M.tell(M.NOT_ATTACHED, vim.log.levels.ERROR)
  end
  client:request(method, type(params) == "function" and params(client) or params, function(failure, result)
    if failure then
      M.tell(failure.message, vim.log.levels.ERROR)
    elseif vim.api.nvim_buf_is_loaded(buffer) then
      receive(result, client)
    end
  end, buffer)
end

--- For a quick request whose caller, such as completion, cannot wait for a callback. Nil after a failure.
function M.ask_now(method, params)
  local client = M.client(0)
  local reply = client and client:request_sync(method, params, 5000)
  return reply and reply.result
end

--- Let the user choose among the server's passes or targets.
---@param choices { name: string, summary: string }[]
function M.pick(prompt, choices, receive)
  local width = vim.iter(choices):fold(0, function(widest, choice)
    return math.max(widest, #choice.name)
  end)
  local function describe(choice)
    return ("%-" .. width .. "s  %s"):format(choice.name, choice.summary)
  end
  vim.ui.select(choices, { prompt = prompt, format_item = describe }, function(choice)
    return choice and receive(choice.name)
  end)
end

--- For completion, where `o` should find `O2`.
function M.starts_in_any_case(name, typed)
  return vim.startswith(name:lower(), typed:lower())
end

function M.byte_column(buffer, position, encoding)
  local line = vim.api.nvim_buf_get_lines(buffer, position.line, position.line + 1, false)[1] or ""
  return vim.str_byteindex(line, encoding, position.character, false)
end

function M.document(buffer)
  return { textDocument = vim.lsp.util.make_text_document_params(buffer) }
end

function M.cursor(window)
  return function(client)
    return vim.lsp.util.make_position_params(window, client.offset_encoding)
  end
end

return M
