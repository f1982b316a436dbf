-- Neovim takes a .ll file for IR only if it starts as clang's output does. Two other languages
-- share the extension, and they are easier to recognize than IR is.
local OTHERS = {
  ["^%%[{%%]%s*$"] = "lex",
  ["^%%option%s+%a"] = "lex",
  ["^[%s/*]*@progname%s+%w"] = "lifelines",
}

vim.filetype.add({
  extension = {
    ll = function(_, buffer)
      for _, line in ipairs(buffer and vim.api.nvim_buf_get_lines(buffer, 0, 100, false) or {}) do
        for pattern, filetype in pairs(OTHERS) do
          if line:find(pattern) then
            return filetype
          end
        end
      end
      return "llvm"
    end,
  },
  pattern = {
    -- A pass dump is often saved as a .log or a .txt file, so its first line decides.
    [".+"] = function(_, buffer)
      local first = buffer and vim.api.nvim_buf_get_lines(buffer, 0, 1, false)[1] or ""
      return first:find("^;?%s*%*%*%* IR Dump .*%*%*%*") and "llvm" or nil
    end,
  },
})
