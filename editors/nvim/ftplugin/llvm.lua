vim.bo.commentstring = "; %s"
vim.bo.comments = ":;"
vim.opt_local.iskeyword:append({ ".", "$" })

local undo = "setlocal commentstring< comments< iskeyword<"
vim.b.undo_ftplugin = vim.b.undo_ftplugin and (vim.b.undo_ftplugin .. " | " .. undo) or undo
