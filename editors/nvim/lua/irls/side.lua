--- A read-only window beside the file, and how it keeps up with edits and the cursor.
local M = {}

local PAUSE_MS = 150

--- `place` is as for `nvim_open_win`, and `options` are the window's.
function M.open(buffer, place, options)
  local window = vim.api.nvim_open_win(buffer, false, place)
  local plain = { number = false, relativenumber = false, linebreak = true, breakindent = true }
  plain[place.width and "winfixwidth" or "winfixheight"] = true
  for option, value in pairs(vim.tbl_extend("error", plain, options)) do
    vim.wo[window][0][option] = value
  end
  M.map(buffer, "q", "Close this window", "<Cmd>bwipeout<CR>")
  return window
end

function M.close(buffer)
  if buffer and vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_delete(buffer, { force = true })
  end
end

function M.map(buffer, key, description, action)
  vim.keymap.set("n", key, action, { buffer = buffer, desc = description, nowait = true })
end

--- Replace the lines from `first` up to `last`, or else all.
function M.fill(buffer, lines, first, last)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, first or 0, last or -1, false, lines)
  vim.bo[buffer].modifiable = false
end

function M.contains(range, line)
  return range.start.line <= line and line <= range["end"].line
end

--- A view of the function at the cursor. Each kind adds `refresh` and `mark_cursor`.
---@class irls.Follower
---@field window integer The file's window.
---@field source integer The file's buffer.
---@field buffer integer
---@field range table? That of the function that it shows.
local Follower = {}
M.Follower = Follower

function Follower:is_alive()
  return vim.api.nvim_buf_is_valid(self.buffer)
    and vim.api.nvim_win_is_valid(self.window)
    and vim.api.nvim_win_get_buf(self.window) == self.source
end

function Follower:cursor_line()
  return vim.api.nvim_win_get_cursor(self.window)[1] - 1
end

function Follower:follow()
  local group = vim.api.nvim_create_augroup("irls.side." .. self.buffer, {})
  local timer = assert(vim.uv.new_timer())
  local function refresh_soon()
    timer:start(PAUSE_MS, 0, vim.schedule_wrap(function()
      if self:is_alive() then
        self:refresh()
      end
    end))
  end
  local function on(events, buffer, callback)
    vim.api.nvim_create_autocmd(events, { group = group, buffer = buffer, callback = callback })
  end

  on({ "TextChanged", "TextChangedI" }, self.source, refresh_soon)
  on({ "CursorMoved", "CursorMovedI" }, self.source, function()
    self.window = vim.api.nvim_get_current_win()
    self:mark_cursor()
    if not (self.range and M.contains(self.range, self:cursor_line())) then
      refresh_soon()
    end
  end)
  on("BufWipeout", self.buffer, function()
    timer:close()
    vim.api.nvim_del_augroup_by_id(group)
  end)
end

return M
