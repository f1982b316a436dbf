--- A bitcode file opens as its disassembly, which cannot be changed or written over it.
local server = require("irls.server")
local side = require("irls.side")

local M = {}

--- How plain bitcode starts, and how the wrapper that Apple's tools put around it does.
local MAGIC = { "BC\192\222", "\222\192\23\11" }
local PATIENCE_MS = 120000

--- Programs for the calculator `bc` have the same extension.
local function is_bitcode(path)
  local file = io.open(path, "rb")
  if not file then
    return false
  end
  local start = file:read(4)
  file:close()
  return vim.list_contains(MAGIC, start)
end

--- The text and the client, or else nil and the cause. It waits, as reading any file does.
local function disassemble(buffer)
  local id = vim.lsp.start(vim.deepcopy(vim.lsp.config.irls), { attach = false, silent = true })
  local client = id and vim.lsp.get_client_by_id(id)
  vim.wait(PATIENCE_MS, function()
    return not client or client.initialized or client:is_stopped()
  end)
  if not (client and client.initialized) then
    return nil, "only the server can read bitcode, and it has not started. See :checkhealth irls"
  end
  local reply, failure = client:request_sync("irls/disassemble", server.document(buffer), PATIENCE_MS)
  if reply and reply.result then
    return reply.result.text, client
  end
  return nil, reply and reply.err.message or ("cannot read this bitcode: %s"):format(failure)
end

--- Neovim has just read the file's bytes into the buffer.
function M.show(buffer)
  if not is_bitcode(vim.api.nvim_buf_get_name(buffer)) then
    return
  end
  local options = vim.bo[buffer]
  options.readonly, options.modifiable = false, true
  options.buftype, options.swapfile = "nowrite", false
  options.fileencoding, options.fileformat, options.endofline = "utf-8", "unix", true
  local text, client_or_cause = disassemble(buffer)
  side.fill(buffer, vim.split((text or "; " .. client_or_cause):gsub("\n$", ""), "\n"))
  options.modified = false
  vim.b[buffer].irls_is_bitcode = text ~= nil
  options.filetype = "llvm"
  if text then
    vim.lsp.buf_attach_client(buffer, client_or_cause.id) -- Neovim skips a buffer with a 'buftype'.
  else
    server.tell(client_or_cause, vim.log.levels.ERROR)
  end
end

return M
