if vim.g.loaded_irls then
  return
end
vim.g.loaded_irls = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("irls needs Neovim 0.11 or later.", vim.log.levels.WARN)
  return
end

vim.lsp.enable("irls")

local group = vim.api.nvim_create_augroup("irls", {})

vim.api.nvim_create_autocmd("FileType", {
  group = group,
  pattern = "llvm",
  once = true,
  callback = function()
    require("irls.server").warn_if_missing()
    require("irls.dap").register()
  end,
})

vim.api.nvim_create_autocmd("LspAttach", {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == "irls" then
      require("irls.server").on_attach(client, event.buf)
    end
  end,
})

local command = vim.api.nvim_create_user_command

command("IrlsSites", function(given)
  require("irls.sites").list(given.bang)
end, { bang = true, desc = "List the candidate sites; with ! the refused ones too" })

command("IrlsPreview", function()
  require("irls.sites").preview()
end, { desc = "Show the diff of the site on this line, before applying it" })

command("IrlsGraph", function(given)
  if given.bang or given.args ~= "" then
    require("irls.picture").draw(given.args ~= "" and given.args or nil, given.bang)
  else
    require("irls.graph").open()
  end
end, { bang = true, nargs = "?", complete = "file", desc = "Show the control-flow graph" })

command("IrlsRun", function(given)
  require("irls.run").run(vim.api.nvim_get_current_buf(), given.args ~= "" and given.args or nil)
end, { nargs = "?", desc = "Run @main, or a call such as @f(1)" })

command("IrlsStop", function()
  require("irls.run").stop()
end, { desc = "Stop what :IrlsRun has started" })

command("IrlsPasses", function(given)
  require("irls.passes").preview(given.args)
end, {
  nargs = "?",
  complete = function(typed)
    return require("irls.passes").complete(typed)
  end,
  desc = "Show what LLVM's passes would do to this file",
})
