local commands = {
  ["irls.extract"] = function(command)
    require("irls.exploring").extract_range(vim.uri_to_bufnr(command.arguments[1]), command.arguments[2])
  end,
  ["irls.run"] = function(command)
    require("irls.run").from_lens(unpack(command.arguments))
  end,
  ["irls.showSites"] = function(command, context)
    require("irls.sites").show_locations(command.arguments[2], context)
  end,
  ["irls.runTest"] = function(command)
    require("irls.testing").run(vim.uri_to_bufnr(command.arguments[1]), command.arguments[2].line)
  end,
  ["irls.updateChecks"] = function(command)
    require("irls.testing").update(vim.uri_to_bufnr(command.arguments[1]), command.arguments[2])
  end,
  ["irls.showTestOutput"] = function(command)
    require("irls.testing").show_output(vim.uri_to_bufnr(command.arguments[1]), command.arguments[2].line)
  end,
  ["irls.checksOutdated"] = function(command)
    require("irls.testing").tell_outdated(command.arguments[2].message)
  end,
}

---@type vim.lsp.Config
return {
  cmd = { "irls", "--stdio" },
  filetypes = { "llvm" },
  capabilities = { experimental = { irlsCommands = vim.tbl_keys(commands) } },
  before_init = function(params)
    require("irls.trust").declare(params)
  end,
  handlers = {
    ["irls/step"] = function(_, step)
      require("irls.steps").receive(step)
    end,
    ["irls/checksOutdated"] = function(_, params)
      require("irls.testing").tell_outdated(params.message)
    end,
    ["workspace/codeLens/refresh"] = function(...)
      return require("irls.server").refresh_lenses(...)
    end,
  },
  commands = commands,
}
