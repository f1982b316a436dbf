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

vim.api.nvim_create_autocmd("BufReadPost", {
  group = group,
  pattern = "*.bc",
  nested = true,
  callback = function(event)
    require("irls.bitcode").show(event.buf)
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

command("IrlsTest", function(given)
  require("irls.testing").run(vim.api.nvim_get_current_buf(), given.range > 0 and given.line2 - 1 or nil)
end, { range = true, desc = "Run this lit test, or one RUN line" })

command("IrlsUpdateChecks", function(given)
  require("irls.testing").update(vim.api.nvim_get_current_buf(), {
    ["function"] = given.args ~= "" and (given.args:gsub("^@?", "@")) or nil,
    position = given.range > 0 and { line = given.line2 - 1, character = 0 } or nil,
  }, given.bang)
end, {
  bang = true,
  range = true,
  nargs = "?",
  complete = function(typed)
    return require("irls.testing").complete(typed)
  end,
  desc = "Write the CHECK lines of the file or a function; with ! also over hand-written ones",
})

command("IrlsStop", function()
  require("irls.run").stop()
end, { desc = "Stop a run, a test, and LLVM's passes" })

command("IrlsExtract", function(given)
  require("irls.exploring").extract(given.line1, given.line2)
end, { range = true, desc = "Open the function at the cursor, or those in a range, as a new file" })

command("IrlsOpenDump", function()
  local exploring = require("irls.exploring")
  exploring.open_dump(vim.api.nvim_get_current_buf(), exploring.position(0))
end, { desc = "In a pass dump, open the dump at the cursor as a module" })

--- A command whose argument is a pipeline. `run` also gets whether it had a bang.
local function pipeline_command(name, options, run)
  options.nargs = "?"
  options.complete = function(typed)
    return require("irls.passes").complete(typed)
  end
  command(name, function(given)
    require("irls.passes").with_pipeline(given.args, options.desc, function(pipeline)
      run(pipeline, given.bang)
    end)
  end, options)
end

pipeline_command("IrlsPasses", { bang = true, desc = "What would LLVM do?" }, function(...)
  require("irls.passes").preview(...)
end)

pipeline_command("IrlsSteps", { desc = "Which passes change this function?" }, function(pipeline)
  require("irls.steps").list(pipeline, false)
end)

pipeline_command("IrlsWhichPass", { desc = "Which pass changed this instruction?" }, function(pipeline)
  require("irls.steps").list(pipeline, true)
end)

pipeline_command("IrlsRemarks", { bang = true, desc = "Show the remarks of a pipeline" }, function(...)
  require("irls.remarks").show(...)
end)

command("IrlsClearRemarks", function()
  require("irls.remarks").clear(vim.api.nvim_get_current_buf())
end, { desc = "Clear what :IrlsRemarks has shown" })

command("IrlsAsm", function(given)
  require("irls.assembly").open(unpack(given.fargs))
end, {
  nargs = "*",
  complete = function(...)
    return require("irls.assembly").complete(...)
  end,
  desc = "Show the assembly of the function at the cursor, for a target and a CPU",
})
