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

function M.side(title, lines)
  local buffer = M.scratch(title, "llvm")
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  return buffer
end

--- `q` closes the diff. `accept`, if given, runs on <CR>, after closing it.
function M.show(before, after, accept)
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
  vim.cmd("silent! normal! gg]c")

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
end

return M
