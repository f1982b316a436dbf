--- What the passes say of the code: on its lines, and in the location list. An edit clears it.
local exploring = require("irls.exploring")
local server = require("irls.server")

local M = {}

local TITLE = "irls remarks"
local namespace = vim.api.nvim_create_namespace("irls.remarks")
local group = vim.api.nvim_create_augroup("irls.remarks", {})
vim.diagnostic.config({ virtual_text = true, underline = false }, namespace)

function M.clear(buffer)
  vim.diagnostic.reset(namespace, buffer)
  vim.api.nvim_clear_autocmds({ group = group, buffer = buffer })
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    if vim.fn.getloclist(window, { title = true }).title == TITLE then
      vim.fn.setloclist(window, {}, "r", { title = TITLE, items = {} })
      vim.fn.win_execute(window, "lclose")
    end
  end
end

local function diagnostic_of(remark, buffer, encoding)
  local start = remark.range.start
  return {
    bufnr = buffer,
    lnum = start.line,
    col = server.byte_column(buffer, start, encoding),
    message = ("%s: %s: %s"):format(remark.pass, remark.kind, remark.message),
    severity = vim.diagnostic.severity.INFO,
    source = "LLVM",
  }
end

local function show(buffer, window, diagnostics)
  vim.diagnostic.set(namespace, buffer, diagnostics)
  if vim.api.nvim_win_is_valid(window) then
    vim.fn.setloclist(window, {}, " ", { title = TITLE, items = vim.diagnostic.toqflist(diagnostics) })
    vim.fn.win_execute(window, "lopen")
  end
  local tick = vim.b[buffer].changedtick
  vim.api.nvim_create_autocmd({ "TextChanged", "TextChangedI" }, {
    group = group,
    buffer = buffer,
    callback = function()
      if vim.b[buffer].changedtick ~= tick then
        M.clear(buffer)
      end
    end,
  })
end

function M.show(pipeline, whole_file)
  local buffer, window = vim.api.nvim_get_current_buf(), vim.api.nvim_get_current_win()
  local tick = vim.b[buffer].changedtick
  local params = { pipeline = pipeline, position = not whole_file and exploring.position(window) or nil }
  exploring.ask(buffer, "irls/remarks", params, {
    receive = function(result, client)
      if vim.b[buffer].changedtick ~= tick then
        return server.tell("the file has changed meanwhile. Ask for the remarks again.", vim.log.levels.WARN)
      end
      M.clear(buffer)
      local count = #result.remarks
      if count > 0 then
        show(buffer, window, vim.tbl_map(function(remark)
          return diagnostic_of(remark, buffer, client.offset_encoding)
        end, result.remarks))
      end
      local amount = count == 1 and "1 remark" or (count > 0 and count or "no") .. " remarks"
      local subject = result["function"] or "this file"
      server.tell(vim.trim(("%s has %s on %s. %s"):format(pipeline, amount, subject, result.note or "")))
    end,
  })
end

return M
