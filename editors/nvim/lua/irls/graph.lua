--- The control-flow graph as text, in a window beside the file. It follows edits and the cursor.
local diff = require("irls.diff")
local server = require("irls.server")
local side = require("irls.side")

local M = {}

local WIDTH = 48
local marks = vim.api.nvim_create_namespace("irls.graph")

---@class irls.GraphView: irls.Follower
---@field graph table?
---@field blocks table<integer, table> The block that each line stands for.
---@field rows table<table, integer> The line of each block's name.
local View = setmetatable({}, { __index = side.Follower })
View.__index = View

---@type irls.GraphView?
local current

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
  self.range = self.graph and self.graph.range
  side.fill(self.buffer, lines)
  self:mark_cursor()
end

function View:mark_cursor()
  vim.api.nvim_buf_clear_namespace(self.buffer, marks, 0, -1)
  local line = self:cursor_line()
  for block, row in pairs(self.rows) do
    if side.contains(block.range, line) then
      vim.api.nvim_buf_set_extmark(self.buffer, marks, row - 1, 0, { line_hl_group = "Visual" })
      for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
        vim.api.nvim_win_set_cursor(window, { row, 0 })
      end
    end
  end
end

function View:refresh()
  if not server.client(self.source) then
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

function M.open()
  local window, source = vim.api.nvim_get_current_win(), vim.api.nvim_get_current_buf()
  server.request(source, "irls/graph", server.cursor(window), function(graph, client)
    side.close(current and current.buffer)
    local view = setmetatable({ window = window, source = source, graph = graph }, View)
    view.buffer, view.encoding = diff.scratch("graph", "irlsgraph"), client.offset_encoding
    current = view
    if not view:is_alive() then
      return
    end
    side.open(view.buffer, { split = "right", win = window, width = WIDTH }, { wrap = false })
    side.map(view.buffer, "<CR>", "Go to this block", function()
      view:go_to_block()
    end)
    view:render()
    view:follow()
  end)
end

return M
