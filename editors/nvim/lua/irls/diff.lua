--- Two texts side by side, in a tab page of their own.
local M = {}

--- A buffer that is no file, and goes when its window does.
function M.scratch(title, filetype)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buffer, ("irls://%d/%s"):format(buffer, title))
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].filetype = filetype
  return buffer
end

local function side(title, text)
  local buffer = M.scratch(title, "llvm")
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(text, "\n", { trimempty = true }))
  return buffer
end

--- `q` closes the diff. `accept`, if given, runs on <CR>, after closing it. Returns the new side.
---@param texts { before: string, after: string }
function M.show(texts, old_title, new_title, accept)
  local before, after = side(old_title, texts.before), side(new_title, texts.after)
  local origin = vim.api.nvim_get_current_win()
  local function close()
    vim.api.nvim_buf_delete(before, { force = true })
    vim.api.nvim_buf_delete(after, { force = true })
    if vim.api.nvim_win_is_valid(origin) then
      vim.api.nvim_set_current_win(origin)
    end
  end

  vim.cmd("tab sbuffer " .. before)
  vim.cmd.diffthis()
  vim.api.nvim_open_win(after, true, { split = "right" })
  vim.cmd.diffthis()
  if vim.fn.diff_hlID(1, 1) == 0 and vim.fn.diff_filler(1) == 0 then
    vim.cmd("silent! normal! ]c")
  end

  for _, buffer in ipairs({ before, after }) do
    vim.bo[buffer].modifiable = false
    vim.keymap.set("n", "q", close, { buffer = buffer, desc = "Close the diff" })
    if accept then
      vim.keymap.set("n", "<CR>", function()
        close()
        accept()
      end, { buffer = buffer, desc = "Apply the change" })
    end
  end
  return after
end

return M
