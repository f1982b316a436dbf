--- The debugger, for those who have nvim-dap.
local server = require("irls.server")

local M = {}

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
  start({ type = "executable", command = program, args = words })
end

local function ask_for_call()
  return vim.fn.input("Call, such as @f(1): ")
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
end

return M
