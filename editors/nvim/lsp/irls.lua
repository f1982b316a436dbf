local commands = {
  ["irls.extract"] = function(command)
    require("irls.exploring").extract_range(vim.uri_to_bufnr(command.arguments[1]), command.arguments[2])
  end,
  ["irls.openDump"] = function(command)
    require("irls.exploring").open_dump(vim.uri_to_bufnr(command.arguments[1]), command.arguments[2])
  end,
  ["irls.proveAgain"] = function(command, context)
    local client = assert(vim.lsp.get_client_by_id(context.client_id))
    client:notify("irls/proveAgain", { textDocument = { uri = command.arguments[1] } })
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
    ["irls/stepVerdict"] = function(_, verdict)
      require("irls.steps").receive_verdict(verdict)
    end,
    ["irls/step"] = function(_, step)
      require("irls.steps").receive(step)
    end,
    ["irls/output"] = function(_, output)
      require("irls.run").receive(output)
    end,
    ["irls/checksOutdated"] = function(_, params)
      require("irls.testing").tell_outdated(params.message)
    end,
    ["workspace/codeLens/refresh"] = function(...)
      return require("irls.lenses").refresh(...)
    end,
  },
  commands = commands,
}
