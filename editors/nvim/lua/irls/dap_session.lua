--- What the adapter needs to know and nvim-dap does not tell it: edits, and where a hover is.
local server = require("irls.server")

local M = {}

local PAUSE_MS = 300

local function real_path(path)
  return vim.fs.normalize(vim.uv.fs_realpath(path) or vim.fs.abspath(path), { expand_env = false })
end

--- The loaded buffer of a launch configuration's `program`, if there is one.
function M.buffer_of(config)
  local program = config.program
  if type(program) ~= "string" or program == "" then
    return nil
  end
  if type(config.cwd) == "string" and vim.fn.isabsolutepath(program) == 0 then
    program = vim.fs.joinpath(config.cwd, program)
  end
  local wanted = real_path(program)
  return vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):find(function(buffer)
    return real_path(vim.api.nvim_buf_get_name(buffer)) == wanted
  end)
end

function M.text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n") .. "\n"
end

--- The `%name` or `@name` at a column, which counts from 1, and the column where it starts.
local function name_at(line, column)
  for start in line:gmatch("()[%%@]") do
    local name = line:match("^.[-%w$._]+", start) or line:match('^."[^"]*"', start)
    if name and start <= column and column < start + #name then
      return name, start
    end
  end
end

--- nvim-dap hovers with <cexpr>, which drops the sigil and stops at a hyphen, and it sends no line.
local function locate_hover(arguments)
  local line, column = vim.fn.getline("."), vim.fn.col(".")
  local expression, start = arguments.expression, nil
  if expression == vim.fn.expand("<cexpr>") then
    expression, start = name_at(line, column)
    expression = expression or arguments.expression
  end
  start = start or line:find(expression, 1, true)
  if not start then -- The user has typed it, so it is about the selected frame.
    return arguments
  end
  return vim.tbl_extend("force", arguments, {
    expression = expression,
    line = vim.fn.line("."),
    column = start,
    source = { path = vim.api.nvim_buf_get_name(0) },
  })
end

local function hover_arguments(arguments)
  -- nvim-dap enters the hover's own window before it asks.
  local window = vim.bo.filetype == "llvm" and 0 or vim.fn.win_getid(vim.fn.winnr("#"))
  if vim.bo[vim.api.nvim_win_get_buf(window)].filetype ~= "llvm" then
    return arguments
  end
  return vim.api.nvim_win_call(window, function()
    return locate_hover(arguments)
  end)
end

--- The buffers in which nvim-dap shows the adapter's copy of the running text.
local function copies_of(session)
  return vim.tbl_filter(function(buffer)
    return vim.startswith(vim.api.nvim_buf_get_name(buffer), ("dap-src://%d/"):format(session.id))
  end, vim.api.nvim_list_bufs())
end

--- Go back to the edited file, from which the next session can start.
local function close_copies(session)
  local file = M.buffer_of(session.config)
  for _, copy in ipairs(file and copies_of(session) or {}) do
    for _, window in ipairs(vim.fn.win_findbuf(copy)) do
      vim.api.nvim_win_set_buf(window, file)
    end
    vim.api.nvim_buf_delete(copy, { force = true })
  end
end

--- nvim-dap has no hook before a request is sent, so this wraps the method of one session.
local function extend(session)
  local request, sent_tick = session.request, nil
  local function send_edits()
    local buffer = not session.closed and M.buffer_of(session.config)
    if buffer and vim.b[buffer].changedtick ~= sent_tick then
      sent_tick = vim.b[buffer].changedtick
      request(session, "irls/edited", { text = M.text_of(buffer) }, function() end)
    end
  end

  local is_launched = false
  function session:request(command, arguments, ...)
    if is_launched and not vim.in_fast_event() then
      send_edits()
      if command == "evaluate" and arguments.context == "hover" and not arguments.line then
        arguments = hover_arguments(arguments)
      end
    end
    is_launched = is_launched or command == "launch"
    return request(self, command, arguments, ...)
  end

  -- The warning should come with the edit, and not only at the next step.
  local timer = assert(vim.uv.new_timer())
  local watcher = vim.api.nvim_create_autocmd({ "TextChanged", "InsertLeave" }, {
    callback = function()
      if not session.closed then
        timer:start(PAUSE_MS, 0, vim.schedule_wrap(send_edits))
      end
    end,
  })
  session.on_close.irls = vim.schedule_wrap(function()
    timer:close()
    vim.api.nvim_del_autocmd(watcher)
    close_copies(session)
  end)
end

--- An edit of the adapter's copy of the text would make its lines wrong.
local function protect_copies(session)
  for _, copy in ipairs(copies_of(session)) do
    vim.bo[copy].modifiable = false
  end
end

--- nvim-dap prints these only in its REPL, which is closed by default.
local function show_warning(_, output)
  if output.category == "important" then
    server.tell(vim.trim(output.output), vim.log.levels.WARN)
  end
end

local function for_irls(listener)
  return function(session, ...)
    if session.config.type == "irls" then
      listener(session, ...)
    end
  end
end

function M.listen(listeners)
  listeners.before.initialize.irls = for_irls(extend)
  listeners.after.event_output.irls = for_irls(show_warning)
  listeners.after.scopes.irls = for_irls(protect_copies) -- nvim-dap has shown the frame by then.
end

return M
