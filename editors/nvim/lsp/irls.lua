---@type vim.lsp.Config
return {
  cmd = { "irls", "--stdio" },
  filetypes = { "llvm" },
  capabilities = { experimental = { irlsCommands = { "irls.run", "irls.extract" } } },
  handlers = {
    ["irls/step"] = function(_, step)
      require("irls.steps").receive(step)
    end,
    ["workspace/codeLens/refresh"] = function(...)
      return require("irls.server").refresh_lenses(...)
    end,
  },
  commands = {
    ["irls.extract"] = function(command)
      require("irls.exploring").extract_range(vim.uri_to_bufnr(command.arguments[1]), command.arguments[2])
    end,
    ["irls.run"] = function(command)
      require("irls.run").from_lens(unpack(command.arguments))
    end,
    ["irls.showSites"] = function(command, context)
      require("irls.sites").show_locations(command.arguments[2], context)
    end,
  },
}
