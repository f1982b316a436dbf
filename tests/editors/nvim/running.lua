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

function scenarios.an_earlier_runs_status_does_not_stay(t)
  local say = { '@hi = constant [3 x i8] c"hi\\00"', "declare i32 @puts(ptr)", "define void @spin() {" }
  local spin = { "  call i32 @puts(ptr @hi)", "  br label %a", "a:", "  br label %a", "}" }
  vim.fn.writefile(vim.iter({ say, spin, { "define i32 @main() {", "  ret i32 0", "}" } }):flatten():totable(), "50%.ll")
  t.open(vim.fn.fnameescape("50%.ll"))
  vim.cmd.IrlsRun()
  t.contains(t.notice(), "exited with status 0")
  local window = vim.fn.bufwinid("irls://*/run")
  t.equal(vim.api.nvim_eval_statusline(vim.wo[window].winbar, {}).str, "50%.ll: @main")
  vim.cmd.IrlsRun("missing()")
  t.equal(output(t), "Running… :IrlsStop cancels\n")
  t.equal(t.notice() .. "\n", "irls: " .. output(t))

  vim.cmd.IrlsRun("spin()")
  t.await("output of the running program", function()
    return vim.startswith(output(t), "hi\nRunning")
  end)
  vim.cmd.IrlsStop()
  t.equal(output(t), "hi\nThe run was stopped.\n")
end

return scenarios
