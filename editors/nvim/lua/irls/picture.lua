--- The control-flow graph as a file: DOT, or any format that Graphviz draws.
local server = require("irls.server")

local M = {}

local function write(dot, path, done)
  local format = vim.fn.fnamemodify(path, ":e")
  if format == "dot" or format == "gv" or format == "" then
    local written, failure = pcall(vim.fn.writefile, vim.split(dot, "\n"), path, "b")
    return done(not written and failure or nil)
  end
  if vim.fn.executable("dot") == 0 then
    return done("drawing needs Graphviz's `dot`. A file name that ends in .dot does not.")
  end
  local function finished(result)
    done(result.code ~= 0 and vim.trim(result.stderr) or nil)
  end
  vim.system({ "dot", "-T" .. format, "-o" .. path }, { stdin = dot }, vim.schedule_wrap(finished))
end

---@param path string? A temporary SVG file if not given.
---@param should_open boolean Whether to hand the file to the system's viewer.
function M.draw(path, should_open)
  path = path and vim.fs.normalize(path) or vim.fn.tempname() .. ".svg"
  server.request(vim.api.nvim_get_current_buf(), "irls/graph", server.cursor(0), function(graph)
    if not graph then
      return server.tell("the cursor is in no function")
    end
    write(graph.dot, path, function(failure)
      if not failure and should_open then
        failure = select(2, vim.ui.open(path))
      end
      server.tell(failure or "wrote " .. path, failure and vim.log.levels.ERROR)
    end)
  end)
end

return M
