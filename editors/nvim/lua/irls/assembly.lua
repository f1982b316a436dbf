--- The assembly of the function at the cursor, in a window beside the file.
local diff = require("irls.diff")
local exploring = require("irls.exploring")
local server = require("irls.server")
local side = require("irls.side")

local M = {}

local KEYS = "<CR> go to IR   t target   c CPU   q close"
local DEFAULT = "default"
local links = vim.api.nvim_create_namespace("irls.assembly")
local fading = vim.api.nvim_create_namespace("irls.assembly.stale")
vim.api.nvim_set_hl(0, "IrlsLinked", { link = "Visual", default = true })

--- Line 1 is a heading, and line N + 1 shows `listing.lines[N]`.
---@class irls.AssemblyView: irls.Follower
---@field listing table?
---@field tick integer? The file's, when the listing was asked for.
---@field failure table? Why there is no listing of the text as it is now.
local View = setmetatable({}, { __index = side.Follower })
View.__index = View

---@type irls.AssemblyView?
local current
local machine = {}

local function title(listing)
  local target, cpu = machine.target, machine.cpu
  return listing["function"] .. (target and " · " .. target or "") .. (cpu and " · " .. cpu or "")
end

function View:render()
  local heading = self.listing and title(self.listing) or "Put the cursor in a function."
  if self.failure then
    local offer = vim.tbl_get(self.failure, "data", "test") and " (i opens its input)" or ""
    heading = (self.listing and "Stale: " or "") .. self.failure.message:gsub("%s+", " ") .. offer
  end
  local lines = { "; " .. heading }
  for _, line in ipairs(self.listing and self.listing.lines or {}) do
    table.insert(lines, line.text)
  end
  side.fill(self.buffer, lines)
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.wo[window][0].wrap = self.failure ~= nil -- A reason is wider than the window.
  end
  vim.api.nvim_buf_clear_namespace(self.buffer, fading, 0, -1)
  if self.failure and self.listing then
    vim.api.nvim_buf_set_extmark(self.buffer, fading, 1, 0, { end_row = #lines, hl_group = "Comment" })
    self:scroll_to(1)
  end
  self:mark_cursor()
end

--- None, unless their line numbers are those of the text as it is now.
function View:fresh_lines()
  local is_fresh = self.listing and not self.failure and self.tick == vim.b[self.source].changedtick
  return is_fresh and self.listing.lines or {}
end

function View:scroll_to(row)
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    if window ~= vim.api.nvim_get_current_win() then
      vim.api.nvim_win_set_cursor(window, { row, 0 })
    end
  end
end

function View:unmark()
  for _, buffer in ipairs({ self.buffer, self.source }) do
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_clear_namespace(buffer, links, 0, -1)
    end
  end
end

--- Light up one line of the IR and its instructions, from the side that has the focus.
function View:mark_cursor()
  self:unmark()
  if not self:is_alive() then
    return
  end
  local lines, leads = self:fresh_lines(), vim.api.nvim_get_current_buf() == self.buffer
  local origin, first = self:cursor_line(), nil
  if leads then
    origin = vim.tbl_get(lines, vim.fn.line(".") - 1, "line")
  end
  for row, line in ipairs(lines) do
    if origin and line.line == origin then
      first = first or row
      vim.api.nvim_buf_set_extmark(self.buffer, links, row, 0, { line_hl_group = "IrlsLinked" })
    end
  end
  if first then
    vim.api.nvim_buf_set_extmark(self.source, links, origin, 0, { line_hl_group = "IrlsLinked" })
    self:scroll_to(first + 1)
    if leads then
      vim.api.nvim_win_set_cursor(self.window, { origin + 1, 0 })
    end
  end
end

--- `which` names a function. Otherwise it is that at the cursor, or the last one if there is none.
function View:refresh(which)
  self.cancel()
  local tick, params = vim.b[self.source].changedtick, which or { position = exploring.position(self.window) }
  self.cancel = exploring.ask(self.source, "irls/assembly", vim.tbl_extend("error", params, machine), {
    receive = function(listing)
      if listing or not self.listing then
        self.listing, self.range, self.tick, self.failure = listing, listing and listing.range, tick, nil
        self:render()
      elseif self.tick ~= tick and not which then
        self:refresh({ ["function"] = self.listing["function"] })
      end
    end,
    fail = function(failure)
      self.failure, self.range, self.tick = failure, nil, nil
      self:render()
    end,
  })
end

function View:retarget(target, cpu)
  machine = { target = target ~= DEFAULT and target or nil, cpu = cpu ~= DEFAULT and cpu or nil }
  self.tick = nil
  if self:is_alive() then
    self:refresh()
  end
end

function View:pick_target()
  server.request(self.source, "irls/targets", server.document(self.source), function(found)
    table.insert(found.targets, 1, { name = DEFAULT, summary = "As the file says" })
    server.pick("Target", found.targets, function(name)
      self:retarget(name)
    end)
  end)
end

function View:pick_cpu()
  local params = vim.tbl_extend("error", server.document(self.source), { target = machine.target })
  server.request(self.source, "irls/targets", params, function(found)
    vim.ui.select({ DEFAULT, unpack(found.cpus) }, { prompt = "CPU", format_item = tostring }, function(name)
      return name and self:retarget(machine.target, name)
    end)
  end)
end

function View:go_to_source()
  if self:is_alive() then
    self:mark_cursor()
    vim.api.nvim_set_current_win(self.window)
  end
end

function View:open_crash()
  local test = self.failure and vim.tbl_get(self.failure, "data", "test")
  return test and exploring.open_as_new_file(self.source, "crash", test)
end

local function open(window, source)
  side.close(current and current.buffer)
  local buffer = diff.scratch("assembly", "irlsasm")
  local view = setmetatable({ window = window, source = source, buffer = buffer, cancel = function() end }, View)
  local width = math.floor(vim.api.nvim_win_get_width(window) / 2)
  side.open(buffer, { split = "right", win = window, width = width }, { wrap = false, winbar = KEYS })
  side.fill(buffer, { "; Compiling…" })
  for key, action in pairs({
    ["<CR>"] = { "Go to this instruction's line", View.go_to_source },
    t = { "Pick the target", View.pick_target },
    c = { "Pick the CPU", View.pick_cpu },
    i = { "Open the input that LLVM crashed on", View.open_crash },
  }) do
    side.map(buffer, key, action[1], function()
      action[2](view)
    end)
  end
  view:follow()
  vim.api.nvim_create_autocmd("CursorMoved", {
    buffer = buffer,
    callback = function()
      view:mark_cursor()
    end,
  })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buffer,
    callback = function()
      view.cancel()
      view:unmark()
    end,
  })
  return view
end

--- Without arguments, the last choice stays.
function M.open(target, cpu)
  target, cpu = target and target:lower(), cpu and cpu:lower() -- As LLVM spells them.
  local window, source = vim.api.nvim_get_current_win(), vim.api.nvim_get_current_buf()
  if not (current and current:is_alive() and (source == current.buffer or window == current.window)) then
    if not server.client(source) then
      return server.tell(server.NOT_ATTACHED, vim.log.levels.ERROR)
    end
    current = open(window, source)
  end
  current:retarget(target or machine.target, cpu or not target and machine.cpu or nil)
end

--- Completes the target, and after it the CPU.
function M.complete(typed, line)
  local target = line:lower():match("^%s*%S+%s+(%S+)%s")
  local params = vim.tbl_extend("error", server.document(0), { target = target ~= DEFAULT and target or nil })
  local found = server.ask_now("irls/targets", params) or { targets = {}, cpus = {} }
  local names = target and found.cpus or vim.tbl_map(function(each)
    return each.name
  end, found.targets)
  return vim.tbl_filter(function(name)
    return server.starts_in_any_case(name, typed)
  end, { DEFAULT, unpack(names) })
end

return M
