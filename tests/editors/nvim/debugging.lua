--- No package has nvim-dap, so a table stands in for the parts of it that the plugin uses.
--- tests/debugger/test_clients.py replays its requests to the real adapter.
local scenarios = {}

local function install()
  local function listeners()
    return vim.defaulttable(function()
      return {}
    end)
  end
  local dap = { adapters = {}, configurations = {}, listeners = { before = listeners(), after = listeners() } }
  package.loaded.dap = dap
  return dap
end

local function adapter_of(dap)
  local adapter
  dap.adapters[dap.configurations.llvm[1].type](function(given)
    adapter = given
  end)
  return adapter
end

local function enriched(dap, config)
  local result
  adapter_of(dap).enrich_config(config, function(given)
    result = given
  end)
  return result
end

--- A session that has been launched. It records its requests in `sent`.
local function launch(dap, program)
  local session = { id = 1, config = { type = "irls", program = program }, on_close = {}, sent = {} }
  function session:request(command, arguments)
    table.insert(self.sent, { command, arguments })
  end
  dap.listeners.before.initialize.irls(session)
  session:request("launch", session.config)
  return session
end

function scenarios.the_adapter_is_registered_with_nvim_dap(t)
  local dap = install()
  t.open("debug.ll")
  t.equal(dap.configurations.llvm[1].program, "${file}")
  local adapter = adapter_of(dap)
  local request = vim.json.encode({ seq = 1, type = "request", command = "initialize" })
  local stdin = ("Content-Length: %d\r\n\r\n%s"):format(#request, request)
  local done = vim.system({ adapter.command, unpack(adapter.args) }, { stdin = stdin }):wait()
  t.contains(done.stdout, "supportsConditionalBreakpoints")
end

function scenarios.the_users_own_dap_settings_stay(t)
  local dap = install()
  dap.adapters.irls, dap.configurations.llvm = "mine", { "mine" }
  t.open("debug.ll")
  t.equal({ dap.adapters.irls, dap.configurations.llvm }, { "mine", { "mine" } })
end

function scenarios.a_modified_buffer_is_what_runs(t)
  local dap = install()
  t.open("debug.ll")
  local config = { program = "debug.ll", cwd = vim.fn.getcwd() }
  t.equal(enriched(dap, config), config)
  vim.fn.append(0, "; ${file}")
  local first = enriched(dap, config)
  t.equal(first.text, t.text())
  t.equal(enriched(dap, { program = "debug.ll", text = "mine" }).text, "mine")
  vim.cmd.write()
  t.equal(enriched(dap, first), config) -- A restart must not run the earlier text.
end

function scenarios.a_hover_has_the_whole_name_and_its_line(t)
  local dap = install()
  t.open_text('define i32 @f(i32 %a-b, i32 %"c d") {\n  %10 = add i32 %a-b, 10\n  ret i32 %10\n}')
  local session = launch(dap, "text.ll")
  local function hover(line, column)
    vim.fn.cursor(line, column)
    local word = vim.fn.expand("<cexpr>")
    local place = { relative = "cursor", row = 1, col = 0, width = 9, height = 1 }
    vim.api.nvim_open_win(vim.api.nvim_create_buf(false, true), true, place)
    session:request("evaluate", { expression = word, context = "hover" })
    vim.cmd.close()
    local arguments = session.sent[#session.sent][2]
    t.equal(arguments.source.path, vim.api.nvim_buf_get_name(0))
    return { arguments.expression, arguments.line }
  end
  t.equal(hover(2, 3), { "%10", 2 })
  t.equal(hover(2, 5), { "%10", 2 })
  t.equal(hover(2, 20), { "%a-b", 2 })
  t.equal(hover(2, 23), { "10", 2 })
  t.equal(hover(1, 13), { "@f", 1 })
  t.equal(hover(1, 33), { '%"c d"', 1 })
end

function scenarios.the_adapter_hears_of_an_edit_before_a_step_and_its_warning_shows(t)
  local dap = install()
  t.open("debug.ll")
  local session = launch(dap, "debug.ll")
  session:request("threads")
  vim.fn.append(0, "; new")
  session.sent = {}
  session:request("next")
  session:request("stackTrace")
  t.equal(session.sent, { { "irls/edited", { text = t.text() } }, { "next" }, { "stackTrace" } })

  dap.listeners.after.event_output.irls(session, { category = "stdout", output = "30\n" })
  dap.listeners.after.event_output.irls(session, { category = "important", output = "It has changed.\n" })
  t.equal(t.notices, { "irls: It has changed." })
end

function scenarios.the_copy_is_read_only_and_goes_with_its_session(t)
  local dap = install()
  t.open("debug.ll")
  local session, file = launch(dap, "debug.ll"), vim.api.nvim_get_current_buf()
  vim.api.nvim_win_set_buf(0, vim.uri_to_bufnr("dap-src://1/1/0/debug (running).ll"))
  dap.listeners.after.scopes.irls(session)
  t.equal(vim.bo.modifiable, false)
  session.on_close.irls(session)
  t.await("file", function()
    return vim.api.nvim_get_current_buf() == file
  end)
end

return scenarios
