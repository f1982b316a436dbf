--- Running a lit test, and writing its checks.
local diff = require("irls.diff")
local exploring = require("irls.exploring")
local server = require("irls.server")
local side = require("irls.side")

local M = {}

local TITLE = "irls test"
local CHANGED = "the file has changed meanwhile, so its checks stay as they are. Ask again."
local WARN = vim.log.levels.WARN

--- By buffer: the latest result, and what cancels the run that is under way.
local results, running = {}, {}
--- The buffer with the output, and the test that it is of.
local shown = {}

--- A build's llvm-lit reads from disk. A file that was never written, or cannot be, runs as a copy.
local function save(buffer)
  if vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer)) then
    vim.api.nvim_buf_call(buffer, function()
      pcall(vim.cmd, "silent update")
    end)
  end
end

local function with_notes(message, notes)
  return #notes > 0 and ("%s (%s)"):format(message, table.concat(notes, "; ")) or message
end

--- Beside the test, at what is nearest to the check on that line, or else to the first that failed.
local function open_output(buffer, line)
  local result, nearest = results[buffer], nil
  for _, failure in ipairs(result.failures) do
    if failure.outputLine and (not nearest or failure.range.start.line == line) then
      nearest = failure.outputLine
    end
  end
  side.close(shown.output)
  shown = { test = buffer, output = diff.scratch("output", nearest and "llvm" or "") }
  local lines = vim.split(result.output:gsub("\r?\n$", ""), "\r?\n")
  side.fill(shown.output, lines)
  local place = { split = "right", win = math.max(vim.fn.bufwinid(buffer), 0) }
  local window = side.open(shown.output, place, { cursorline = true })
  vim.wo[window][0].number = true -- A failure names the line.
  vim.api.nvim_win_set_cursor(window, { math.min((nearest or 0) + 1, #lines), 0 })
  return window
end

function M.show_output(buffer, line)
  if not results[buffer] or results[buffer].output == "" then
    return server.tell("there is output only after a run of this test that has failed")
  end
  vim.api.nvim_set_current_win(open_output(buffer, line))
end

--- One list serves all runs, and a test that passes leaves any other list alone.
local function list_failures(buffer, failures, encoding)
  local is_ours = vim.fn.getqflist({ title = true }).title == TITLE
  if not is_ours and #failures == 0 then
    return
  end
  local items = vim.tbl_map(function(failure)
    local start = failure.range.start
    local column = server.byte_column(buffer, start, encoding) + 1
    return { bufnr = buffer, lnum = start.line + 1, col = column, text = failure.message, type = "E" }
  end, failures)
  vim.fn.setqflist({}, is_ours and "r" or " ", { title = TITLE, items = items })
  local window = vim.api.nvim_get_current_win()
  vim.cmd(#items > 0 and ("botright copen %d"):format(math.min(#items + 2, 10)) or "cclose")
  if #items > 0 then
    vim.wo[0][0].wrap = true -- The nearest line of the output ends each message.
    vim.api.nvim_set_current_win(window)
  end
end

--- The next run may be stopped or refused, and then an earlier one must not pass for it.
local function forget_result(buffer)
  results[buffer] = nil
  if shown.test == buffer then
    side.close(shown.output)
  end
  list_failures(buffer, {})
end

--- `line` picks one RUN line, from 0.
function M.run(buffer, line)
  if running[buffer] then
    running[buffer]()
  end
  save(buffer)
  forget_result(buffer)
  local name = vim.fs.basename(vim.api.nvim_buf_get_name(buffer)) .. (line and ":" .. line + 1 or "")
  vim.api.nvim_echo({ { ("irls: running %s; :IrlsStop cancels"):format(name) } }, false, {})
  running[buffer] = exploring.ask(buffer, "irls/runTest", { line = line }, {
    receive = function(result, client)
      results[buffer] = result
      if result.output ~= "" and vim.fn.bufwinid(buffer) ~= -1 then
        open_output(buffer)
      end
      list_failures(buffer, result.failures, client.offset_encoding)
      vim.cmd.redraw()
      local verdict = (result.status == "unsupported" and "%s is %s" or "%s %s"):format(name, result.status)
      if vim.tbl_get(result, "remedy", "isNew") then
        verdict = name .. " has no checks yet. :IrlsUpdateChecks writes them"
      end
      server.tell(with_notes(verdict, result.notes), result.failures[1] and WARN or nil)
    end,
  })
end

--- `part` has a `function` or a `position`. With neither, it is the whole file.
function M.update(buffer, part, replaces)
  save(buffer)
  local tick = vim.b[buffer].changedtick
  local function is_current()
    return vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].changedtick == tick or server.tell(CHANGED, WARN)
  end
  local function offer(reason)
    exploring.confirm(reason, "Replace them", function(agrees)
      return agrees and is_current() and M.update(buffer, part, true)
    end)
  end
  exploring.ask(buffer, "irls/updateChecks", vim.tbl_extend("error", part, { replaces = replaces }), {
    receive = function(update, client)
      if not is_current() then
        return
      end
      local has_edit = type(update.edit) == "table"
      if has_edit then
        vim.lsp.util.apply_workspace_edit(update.edit, client.offset_encoding)
        tick = vim.b[buffer].changedtick
      end
      server.tell(with_notes(has_edit and "the checks are updated" or "the checks are up to date", update.notes))
      if #update.spared > 0 then
        offer(("the hand-written checks of %s stay"):format(table.concat(update.spared, ", ")))
      end
    end,
    fail = function(failure)
      if not replaces and vim.tbl_get(failure, "data", "isHandWritten") then
        return offer(failure.message)
      end
      exploring.show_failure(buffer, failure)
    end,
  })
end

--- A message and no prompt, which would take the keys that follow each edit.
function M.tell_outdated(message)
  server.tell(message .. " :IrlsUpdateChecks writes them anew.", WARN)
end

--- The functions of the buffer, for completion.
function M.complete(typed)
  local names = {}
  for _, line in ipairs(vim.api.nvim_buf_get_lines(0, 0, -1, false)) do
    names[#names + 1] = line:match("^%s*define [^@]*(@[-%w$._]+)")
  end
  return vim.tbl_filter(function(name)
    return vim.startswith(name, typed) or vim.startswith(name, "@" .. typed)
  end, names)
end

return M
