--- Running the buffer's text, in the server.
local diff = require("irls.diff")
local exploring = require("irls.exploring")
local server = require("irls.server")
local side = require("irls.side")

local M = {}

local HEIGHT = 12
local RUNNING = "Running… :IrlsStop cancels"

--- The buffer with the latest output, the run under way, and the arguments last typed.
local shown, pending
local typed = {}
local runs = 0

---@class irls.Run
---@field title string The file and the call.
---@field output string
---@field token string The server sends it back with each piece of output.

--- Show a run's output so far, and below it a status with its details.
---@param run irls.Run
local function show(run, status, details)
  local lines = vim.split(run.output:gsub("\r\n", "\n"), "\n")
  if lines[#lines] == "" then
    table.remove(lines)
  end
  local status_row = #lines + 1
  vim.list_extend(lines, vim.split(status, "\n"))
  for _, detail in ipairs(details or {}) do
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
  vim.wo[window][0].winbar = run.title:gsub("%%", "%%%%") -- In a 'winbar', `%` starts an item.
  vim.api.nvim_win_set_height(window, math.min(#lines + 2, HEIGHT))
  vim.api.nvim_win_set_cursor(window, { status_row, 0 })
end

local function is_shown()
  return shown and vim.fn.bufwinid(shown) ~= -1
end

--- Gives the run that it has cancelled, if there was one.
local function cancel()
  local run = pending
  pending = nil
  if run then
    run.client:cancel_request(run.id)
  end
  return run
end

--- Without a call, @main runs as a program.
function M.run(buffer, call)
  cancel()
  runs = runs + 1
  local client, file = server.client(buffer), vim.fs.basename(vim.api.nvim_buf_get_name(buffer))
  local run = { client = client, title = file .. ": " .. (call or "@main"), output = "", token = tostring(runs) }
  local function refuse(reason)
    show(run, reason)
    server.tell(reason, vim.log.levels.ERROR)
  end
  if not client then
    return refuse(server.NOT_ATTACHED)
  end
  pending = run
  show(run, RUNNING)
  local params = vim.tbl_extend("error", server.document(buffer), { call = call, token = run.token })
  run.id = select(2, client:request("irls/run", params, function(failure, result)
    if pending ~= run then
      return
    end
    pending = nil
    if not result then
      return refuse(failure and failure.message or "the file was closed before it could run")
    end
    run.output = result.output
    show(run, result.summary, result.details)
    server.tell(result.summary, result.isFault and vim.log.levels.WARN or nil)
  end, buffer))
end

--- Output that comes while the program runs. It does not reopen a window that the user has closed.
function M.receive(piece)
  if pending and pending.token == piece.token then
    pending.output = pending.output .. piece.text
    if is_shown() then
      show(pending, RUNNING)
    end
  end
end

function M.stop()
  local had_passes, run = exploring.stop(), cancel()
  if run and is_shown() then
    show(run, "The run was stopped.")
  end
  server.tell(run and "the run is stopped" or had_passes and "LLVM is stopped" or "nothing is running")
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
