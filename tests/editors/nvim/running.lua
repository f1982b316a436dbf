local scenarios = {}

local function output(t)
  return t.text(vim.fn.bufnr("irls://*/run"))
end

local function run_lens(t, client, title)
  local document = { textDocument = vim.lsp.util.make_text_document_params() }
  local titles = {}
  for _, lens in ipairs(client:request_sync("textDocument/codeLens", document, t.patience).result) do
    local command = client:request_sync("codeLens/resolve", lens, t.patience).result.command
    table.insert(titles, command.title)
    if command.title == title then
      client:exec_cmd(command)
    end
  end
  t.equal(titles, { "Run…", "Run" })
end

function scenarios.run_shows_a_fault_until_the_next_edit(t)
  run_lens(t, t.open("debug.ll"), "Run")
  t.contains(t.notice(), "@main stopped on line 17")
  t.contains(output(t), "30\n@main stopped on line 17")
  t.contains(output(t), "\n  line 4: @squares is defined here")
  local fault = t.await("diagnostic", function()
    return vim.diagnostic.get(0)[1]
  end)
  t.equal({ fault.code, fault.lnum }, { "out-of-bounds", 16 })

  vim.cmd("%substitute/i32 5)/i32 3)/")
  t.await("clean buffer", function()
    return #vim.diagnostic.get(0) == 0
  end)
  vim.cmd.IrlsRun()
  t.contains(t.notice(), "@main exited with status 14")
  t.equal(output(t), "30\n@main exited with status 14\n")
  t.equal({ vim.bo.modified, #vim.api.nvim_list_wins() }, { true, 2 })
end

function scenarios.run_asks_for_arguments(t)
  local client = t.open("debug.ll")
  local asked
  vim.ui.input = function(options, answer)
    asked = options
    answer("@squares, 3")
  end
  run_lens(t, client, "Run…")
  t.contains(t.notice(), "@sum(@squares, 3) returned i32 14")
  t.equal(asked.prompt, "Arguments of @sum(ptr %numbers, i32 %count): ")
  vim.cmd.IrlsRun("sum(1)")
  t.contains(t.notice(), "@sum takes (ptr %numbers, i32 %count)")
end

function scenarios.run_can_be_stopped(t)
  vim.fn.writefile({ "define i32 @main() {", "  br label %a", "a:", "  br label %a", "}" }, "loop.ll")
  t.open("loop.ll")
  vim.cmd.IrlsRun()
  vim.cmd.IrlsStop()
  t.contains(t.notice(), "the run is stopped")
  vim.cmd.IrlsStop()
  t.contains(t.notice(), "nothing is running")
end

--- The table stands in for nvim-dap, which the tests cannot install.
function scenarios.the_adapter_is_registered_with_nvim_dap(t)
  local dap = { adapters = {}, configurations = {} }
  package.loaded.dap = dap
  t.open("debug.ll")
  t.equal(dap.configurations.llvm[1].program, "${file}")
  local adapter
  dap.adapters[dap.configurations.llvm[1].type](function(given)
    adapter = given
  end)
  local request = vim.json.encode({ seq = 1, type = "request", command = "initialize" })
  local stdin = ("Content-Length: %d\r\n\r\n%s"):format(#request, request)
  local done = vim.system({ adapter.command, unpack(adapter.args) }, { stdin = stdin }):wait()
  t.contains(done.stdout, "supportsConditionalBreakpoints")
end

function scenarios.the_users_own_dap_settings_stay(t)
  local dap = { adapters = { irls = "mine" }, configurations = { llvm = { "mine" } } }
  package.loaded.dap = vim.deepcopy(dap)
  t.open("debug.ll")
  t.equal(package.loaded.dap, dap)
end

return scenarios
