---@type vim.lsp.Config
return {
  cmd = { "irls", "--stdio" },
  filetypes = { "llvm" },
  capabilities = { experimental = { irlsCommands = { "irls.run" } } },
  handlers = {
    ["workspace/codeLens/refresh"] = function(...)
      return require("irls.server").refresh_lenses(...)
    end,
  },
  commands = {
    ["irls.run"] = function(command)
      require("irls.run").from_lens(unpack(command.arguments))
    end,
    ["irls.showSites"] = function(command, context)
      require("irls.sites").show_locations(command.arguments[2], context)
    end,
  },
}
