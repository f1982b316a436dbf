--- The debugger, for those who have nvim-dap.
local server = require("irls.server")

local M = {}

--- Loading a large file takes longer than the 4 seconds after which nvim-dap calls an adapter broken.
local LAUNCH_SECONDS = 120

--- Run what the buffer shows. nvim-dap has expanded its variables by now, so the text stays as it is.
local function with_buffer_text(given, run)
  local config = vim.deepcopy(given)
  if config.isBufferText then -- A restart reuses the configuration of the last session.
    config.text, config.isBufferText = nil, nil
  end
  local session = require("irls.dap_session")
  local buffer = not config.text and session.buffer_of(config)
  if buffer and (vim.bo[buffer].modified or vim.b[buffer].irls_is_bitcode) then
    config.text, config.isBufferText = session.text_of(buffer), true
  end
  run(config)
end

--- It is read at each start, since the user may configure the server at any time.
local function adapter(start)
  local words = vim.tbl_filter(function(word)
    return word ~= "--stdio"
  end, server.command() or { "irls" })
  local program = table.remove(words, 1)
  table.insert(words, "--debug-adapter")
  local llvm = vim.tbl_get(vim.lsp.config.irls, "settings", "irls", "llvm")
  if type(llvm) == "string" and llvm ~= "" then
    vim.list_extend(words, { "--llvm", llvm })
  end
  start({
    type = "executable",
    command = program,
    args = words,
    enrich_config = with_buffer_text,
    options = { source_filetype = "llvm", initialize_timeout_sec = LAUNCH_SECONDS },
  })
end

local function ask_for_call()
  local call = vim.trim(vim.fn.input("Call, such as @f(1): "))
  return call ~= "" and call or require("dap").ABORT
end

function M.register()
  local is_installed, dap = pcall(require, "dap")
  if not (is_installed and type(dap) == "table" and dap.adapters and dap.configurations) then
    return
  end
  local common = { type = "irls", request = "launch", program = "${file}" }
  dap.adapters.irls = dap.adapters.irls or adapter
  dap.configurations.llvm = dap.configurations.llvm
    or {
      vim.tbl_extend("error", common, { name = "Debug @main" }),
      vim.tbl_extend("error", common, { name = "Debug a call", call = ask_for_call, stopOnEntry = true }),
    }
  if dap.listeners then
    require("irls.dap_session").listen(dap.listeners)
  end
end

return M
