--- :checkhealth irls
local server = require("irls.server")

local M = {}

local function check_program(command)
  if vim.fn.executable(command[1]) == 0 then
    return vim.health.error(("Cannot find the program '%s'"):format(command[1]), server.INSTALL)
  end
  local asked = vim.tbl_filter(function(word)
    return word ~= "--stdio"
  end, command)
  table.insert(asked, "--version")
  local result = vim.system(asked, { text = true }):wait(60000)
  if result.code ~= 0 then
    return vim.health.error(("`%s` failed: %s"):format(table.concat(asked, " "), result.stderr), server.INSTALL)
  end
  local ours, llvm = unpack(vim.split(result.stdout, "\n"))
  vim.health.ok(("%s at %s"):format(ours, vim.fn.exepath(command[1])))
  if llvm and llvm:find("^LLVM %d") then
    vim.health.ok(llvm)
  else
    vim.health.warn(llvm or "No LLVM", "Only irls's own checks run. Put an llvm-as on the PATH.")
  end
end

function M.check()
  vim.health.start("irls")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("irls needs Neovim 0.11 or later")
  end
  local command = server.command()
  if command then
    check_program(command)
  end
  local client = server.client()
  if client then
    vim.health.ok(("The server is attached to %d buffer(s)"):format(vim.tbl_count(client.attached_buffers)))
  else
    vim.health.info("The server is not running. It starts when you open a .ll file.")
  end
  if vim.fn.executable("dot") == 1 then
    vim.health.ok("Graphviz is installed")
  else
    vim.health.info("Graphviz is not installed. Only pictures from :IrlsGraph need it.")
  end
end

return M
