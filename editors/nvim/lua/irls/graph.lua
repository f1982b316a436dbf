--- The control-flow graph as text, in a window beside the file. It follows edits and the cursor.
local diff = require("irls.diff")
local server = require("irls.server")

local M = {}

local WIDTH = 48
local PAUSE_MS = 150
local marks = vim.api.nvim_create_namespace("irls.graph")

---@class irls.GraphView
---@field window integer The file's window.
---@field source integer The file's buffer.
---@field buffer integer
---@field graph table?
---@field blocks table<integer, table> The block that each line stands for.
---@field rows table<table, integer> The line of each block's name.
local View = {}
View.__index = View

---@type irls.GraphView?
local current

local function contains(range, line)
  return range.start.line <= line and line <= range["end"].line
end

local function remarks(block)
  local found = {}
  if block.isLoopHeader then
    table.insert(found, "loop header")
  end
  if not block.isReachable then
    table.insert(found, "unreachable")
  end
  vim.list_extend(found, block.sites)
  return #found > 0 and "  ; " .. table.concat(found, ", ") or ""
end

function View:render()
  local lines = { self.graph and self.graph.name or "; The cursor is in no function." }
  self.blocks, self.rows = {}, {}
  for _, block in ipairs(self.graph and self.graph.blocks or {}) do
    local margin = ("│ "):rep(block.loopDepth)
    table.insert(lines, margin .. block.name .. remarks(block))
    self.blocks[#lines], self.rows[block] = block, #lines
    for _, edge in ipairs(block.edges) do
      local target = self.graph.blocks[edge.target + 1]
      local label = edge.label ~= "" and "  ; " .. edge.label or ""
      table.insert(lines, ("%s  %s %s%s"):format(margin, edge.isBack and "↺" or "→", target.name, label))
      self.blocks[#lines] = target
    end
  end
  vim.bo[self.buffer].modifiable = true
  vim.api.nvim_buf_set_lines(self.buffer, 0, -1, false, lines)
  vim.bo[self.buffer].modifiable = false
  self:mark_cursor()
end

function View:is_alive()
  return vim.api.nvim_buf_is_valid(self.buffer)
    and vim.api.nvim_win_is_valid(self.window)
    and vim.api.nvim_win_get_buf(self.window) == self.source
end

function View:cursor_line()
  return vim.api.nvim_win_get_cursor(self.window)[1] - 1
end

function View:mark_cursor()
  vim.api.nvim_buf_clear_namespace(self.buffer, marks, 0, -1)
  local line = self:cursor_line()
  for block, row in pairs(self.rows) do
    if contains(block.range, line) then
      vim.api.nvim_buf_set_extmark(self.buffer, marks, row - 1, 0, { line_hl_group = "Visual" })
      for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
        vim.api.nvim_win_set_cursor(window, { row, 0 })
      end
    end
  end
end

function View:refresh()
  if not self:is_alive() or not server.client(self.source) then
    return
  end
  local ticket = {}
  self.latest = ticket
  server.request(self.source, "irls/graph", server.cursor(self.window), function(graph, client)
    if self.latest == ticket and self:is_alive() then
      self.graph, self.encoding = graph, client.offset_encoding
      self:render()
    end
  end)
end

function View:go_to_block()
  local block = self.blocks[vim.fn.line(".")]
  if block and self:is_alive() then
    vim.api.nvim_set_current_win(self.window)
    local location = { uri = vim.uri_from_bufnr(self.source), range = block.range }
    vim.lsp.util.show_document(location, self.encoding)
  end
end

function View:follow()
  local group = vim.api.nvim_create_augroup("irls.graph", {})
  local timer = assert(vim.uv.new_timer())
  local function refresh_soon()
    timer:start(PAUSE_MS, 0, vim.schedule_wrap(function()
      self:refresh()
    end))
  end
  local function on(events, buffer, callback)
    vim.api.nvim_create_autocmd(events, { group = group, buffer = buffer, callback = callback })
  end

  on({ "TextChanged", "TextChangedI" }, self.source, refresh_soon)
  on({ "CursorMoved", "CursorMovedI" }, self.source, function()
    self.window = vim.api.nvim_get_current_win()
    if self.graph and contains(self.graph.range, self:cursor_line()) then
      self:mark_cursor()
    else
      refresh_soon()
    end
  end)
  on("BufWipeout", self.buffer, function()
    timer:close()
    vim.api.nvim_del_augroup_by_id(group)
  end)
end

function M.open()
  local window, source = vim.api.nvim_get_current_win(), vim.api.nvim_get_current_buf()
  server.request(source, "irls/graph", server.cursor(window), function(graph, client)
    if current and vim.api.nvim_buf_is_valid(current.buffer) then
      vim.api.nvim_buf_delete(current.buffer, { force = true })
    end
    local view = setmetatable({ window = window, source = source, graph = graph }, View)
    view.buffer, view.encoding = diff.scratch("graph", "irlsgraph"), client.offset_encoding
    current = view
    if not view:is_alive() then
      return
    end
    local side = vim.api.nvim_open_win(view.buffer, false, { split = "right", win = window, width = WIDTH })
    for option, value in pairs({ wrap = false, number = false, relativenumber = false, winfixwidth = true }) do
      vim.wo[side][0][option] = value
    end
    vim.keymap.set("n", "<CR>", function()
      view:go_to_block()
    end, { buffer = view.buffer, desc = "Go to this block" })
    vim.keymap.set("n", "q", "<Cmd>bwipeout<CR>", { buffer = view.buffer, desc = "Close the graph" })
    view:render()
    view:follow()
  end)
end

return M
