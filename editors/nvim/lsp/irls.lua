---@type vim.lsp.Config
return {
  cmd = { "irls", "--stdio" },
  filetypes = { "llvm" },
  commands = {
    ["irls.showSites"] = function(command, context)
      require("irls.sites").show_locations(command.arguments[2], context)
    end,
  },
}
