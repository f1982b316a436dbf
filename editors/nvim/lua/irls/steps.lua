--- The passes that change a function, or one instruction, in a window that fills as they run.
--- Then each step gets its verdict.
local diff = require("irls.diff")
local exploring = require("irls.exploring")
local server = require("irls.server")
local side = require("irls.side")

local M = {}

local HEIGHT = 12
local KEYS = "<CR> diff   K reason   t as a test   s stop   q close"

--- Line 1 says how far it is, and line N + 1 stands for `steps[N]`.
---@class irls.StepsView
---@field source integer The file's buffer.
---@field buffer integer
---@field token string
---@field pipeline string
---@field tracks boolean
---@field steps table[]
---@field is_running boolean

---@type irls.StepsView?
local current

local function report(view, status)
  if vim.api.nvim_buf_is_valid(view.buffer) then
    side.fill(view.buffer, { "; " .. vim.trim((status:gsub("%s+", " "))) }, 0, 1)
  end
end

--- The verdict comes before the size, since what a step did to an instruction can be long.
local function line_of(step)
  local size = step.added + step.removed > 0 and ("+%d -%d"):format(step.added, step.removed) or "metadata only"
  return ("%3d %-28s %-13s %s"):format(step.number, step.pass, step.verdict or "", step.fate or size)
end

local function running_view(token)
  return current and current.is_running and current.token == token and current or nil
end

--- The server's notification `irls/step`.
function M.receive(step)
  local view = running_view(step.token)
  if view and (step.fate or not view.tracks) then
    table.insert(view.steps, step)
    side.fill(view.buffer, { line_of(step) }, -1, -1)
  end
end

--- The server's notification `irls/stepVerdict`.
function M.receive_verdict(found)
  local view = running_view(found.token)
  for index, step in ipairs(view and view.steps or {}) do
    if step.number == found.number then
      step.verdict, step.summary = found.verdict, found.summary
      side.fill(view.buffer, { line_of(step) }, index, index + 1)
    end
  end
end

local function explain(_, step)
  server.tell(step.summary or "This step has no verdict yet.")
end

local function show_diff(_, step)
  diff.show(step, "before " .. step.pass, ("after %s (step %d)"):format(step.pass, step.number))
end

local function open_as_test(view, step)
  local params = { ["function"] = step["function"], version = step.version, number = step.number }
  params.pipeline = view.pipeline
  exploring.ask(view.source, "irls/stepTest", params, {
    receive = function(result)
      exploring.open_as_new_file(view.source, step["function"] .. "-" .. step.pass, result.text)
    end,
  })
end

local function summary(view, subject)
  local count = #view.steps
  local passes = count > 1 and count .. " passes" or count == 1 and "1 pass" or "No pass"
  return ("%s of %s change%s %s."):format(passes, view.pipeline, count > 1 and "" or "s", subject)
end

--- Returns a function that cancels it.
local function validate(view, origin, finish)
  local params = { ["function"] = origin["function"], version = origin.version }
  params.pipeline, params.token = view.pipeline, view.token
  return exploring.ask(view.source, "irls/validateSteps", params, {
    receive = function(result)
      finish(result.summary)
    end,
    fail = function(failure)
      finish(failure.message)
    end,
    stopped = function()
      finish("Stopped.")
    end,
  })
end

--- With `tracks`, only the steps that touch the instruction at the cursor are listed.
function M.list(pipeline, tracks)
  local source, position = vim.api.nvim_get_current_buf(), exploring.position(0)
  if not position then
    return server.tell(server.NOT_ATTACHED, vim.log.levels.ERROR)
  end
  side.close(current and current.buffer)
  local buffer = diff.scratch("steps", "irlssteps")
  local view = { source = source, buffer = buffer, token = tostring(buffer), pipeline = pipeline, tracks = tracks }
  view.steps, view.is_running, current = {}, true, view
  local options = { wrap = true, cursorline = true, winbar = KEYS }
  vim.api.nvim_set_current_win(side.open(buffer, { split = "below", win = -1, height = HEIGHT }, options))
  report(view, ("Running %s…"):format(pipeline))

  local function finish(status)
    view.is_running = false
    vim.schedule(function() -- A buffer cannot be written while it is being wiped out.
      report(view, status)
    end)
  end
  local params = { pipeline = pipeline, position = position, token = view.token, tracks = tracks }
  local cancel_request
  local function cancel()
    cancel_request()
  end
  cancel_request = exploring.ask(source, "irls/steps", params, {
    receive = function(result)
      local subject = tracks and "line " .. position.line + 1 or result["function"]
      local listed = summary(view, subject) .. " " .. (result.note or "")
      if #view.steps == 0 then
        return finish(listed)
      end
      report(view, listed .. " Proving…")
      cancel_request = validate(view, result, function(ending)
        finish(listed .. " " .. ending)
      end)
    end,
    fail = function(failure)
      finish(failure.message)
      exploring.show_failure(source, failure)
    end,
    stopped = function()
      finish("Stopped.")
    end,
  })

  local function on_step(action)
    return function()
      local step = view.steps[vim.fn.line(".") - 1]
      return step and action(view, step)
    end
  end
  side.map(buffer, "<CR>", "Show this step's diff", on_step(show_diff))
  side.map(buffer, "K", "Explain this step's verdict", on_step(explain))
  side.map(buffer, "t", "Open this step as a new test", on_step(open_as_test))
  side.map(buffer, "s", "Stop the passes or the proofs", cancel)
  vim.api.nvim_create_autocmd("BufWipeout", { buffer = buffer, callback = cancel })
end

return M
