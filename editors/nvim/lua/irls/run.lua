--- Running the buffer's text, in the server.
local diff = require("irls.diff")
local exploring = require("irls.exploring")
local server = require("irls.server")
local side = require("irls.side")

local M = {}

local HEIGHT = 12

--- The buffer with the latest output, the request under way, and the arguments last typed.
local shown, pending
local typed = {}

local function show(result)
  local lines = vim.split(result.output:gsub("\r\n", "\n"), "\n")
  if lines[#lines] == "" then
    table.remove(lines)
  end
  table.insert(lines, result.summary)
  for _, detail in ipairs(result.details) do
    table.insert(lines, "  " .. detail)
  end
  if not (shown and vim.api.nvim_buf_is_valid(shown)) then
    shown = diff.scratch("run", "")
    vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = shown, desc = "Close the output" })
  end
  side.fill(shown, lines)
  local window = vim.fn.bufwinid(shown)
  if window == -1 then
    window = vim.api.nvim_open_win(shown, false, { split = "below", win = -1 })
  end
  vim.api.nvim_win_set_height(window, math.min(#lines + 1, HEIGHT))
  vim.api.nvim_win_set_cursor(window, { #lines - #result.details, 0 })
  server.tell(result.summary, result.isFault and vim.log.levels.WARN or nil)
end

local function cancel()
  local request = pending
  pending = nil
  return request and request.client:cancel_request(request.id)
end

--- Without a call, @main runs as a program.
function M.run(buffer, call)
  local client = server.client(buffer)
  if not client then
    return server.tell(server.NOT_ATTACHED, vim.log.levels.ERROR)
  end
  cancel()
  local request = { client = client }
  pending = request
  local params = vim.tbl_extend("error", server.document(buffer), { call = call })
  request.id = select(2, client:request("irls/run", params, function(failure, result)
    if pending ~= request then
      return
    end
    pending = nil
    if failure then
      server.tell(failure.message, vim.log.levels.ERROR)
    elseif result then
      show(result)
    end
  end, buffer))
end

function M.stop()
  local had_passes = exploring.stop()
  server.tell(cancel() and "the run is stopped" or had_passes and "LLVM is stopped" or "nothing is running")
end

--- What a code lens runs.
function M.from_lens(uri, entry)
  local buffer, name = vim.uri_to_bufnr(uri), entry["function"]
  if entry.call then
    return M.run(buffer, entry.call)
  end
  if entry.parameters == "" then
    return M.run(buffer, name ~= "@main" and name .. "()" or nil)
  end
  local prompt = ("Arguments of %s(%s): "):format(name, entry.parameters)
  vim.ui.input({ prompt = prompt, default = typed[uri .. name] }, function(arguments)
    if arguments then
      typed[uri .. name] = arguments
      M.run(buffer, ("%s(%s)"):format(name, arguments))
    end
  end)
end

return M
