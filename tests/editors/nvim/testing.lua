local scenarios = {}

local RUN = "; RUN: opt -S -passes=instcombine < %s | FileCheck %s\n"
local BY_HAND = "define i32 @f(i32 %x) {\n; CHECK: shl\n  %y = mul i32 %x, 8\n  ret i32 %y\n}\n"

local function real_tools()
  return vim.fs.dirname(vim.uv.fs_realpath(vim.fn.exepath("opt-22")))
end

local function use_real_tools()
  vim.lsp.config("irls", { init_options = { tools = real_tools() } })
end

local function on_disk(name)
  return table.concat(vim.fn.readfile(name), "\n") .. "\n"
end

local function run_lens(t, client, title)
  local document = { textDocument = vim.lsp.util.make_text_document_params() }
  local lenses = client:request_sync("textDocument/codeLens", document, t.patience).result
  client:exec_cmd(vim.iter(lenses):find(function(lens)
    return lens.command and lens.command.title == title
  end).command)
end

local function choose_action(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, title)
    end,
  })
end

function scenarios.write_break_see_and_mend_with_opt(t)
  use_real_tools()
  vim.fn.writefile({}, "new.ll")
  local client = t.open("new.ll")
  local test = vim.api.nvim_get_current_buf()
  vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.fn.readfile("lit.ll"))
  run_lens(t, client, "Update the checks")
  t.equal(t.notice(), "irls: the checks are updated")
  t.contains(t.text(), "shl i32 [[X]], 3")
  run_lens(t, client, "Run the test")
  t.equal({ t.notice(), on_disk("new.ll") }, { "irls: new.ll passed", t.text() })

  vim.cmd("%substitute/%x, 8/%x, 16/")
  vim.cmd.IrlsTest()
  t.contains(t.notice(), "irls: new.ll failed (opt is ")
  t.equal({ #vim.fn.getqflist(), #vim.api.nvim_list_wins(), vim.api.nvim_get_current_buf() }, { 1, 3, test })
  vim.cmd.cfirst()
  t.contains(vim.api.nvim_get_current_line(), "shl i32 [[X]], 3")
  t.equal(vim.diagnostic.get(0)[1].code, "check-failed")
  choose_action("Show the real output")
  t.await("output", function()
    return vim.api.nvim_get_current_buf() ~= test
  end)
  t.contains(vim.api.nvim_get_current_line(), "shl i32 %x, 4")

  vim.api.nvim_set_current_win(vim.fn.bufwinid(test))
  choose_action("Update the checks of @times_eight")
  t.equal(t.notice(), "irls: the checks are updated")
  vim.cmd.IrlsTest()
  t.equal(t.notice(), "irls: new.ll passed")
  t.equal({ vim.fn.getqflist(), #vim.api.nvim_list_wins(), vim.diagnostic.get(0) }, { {}, 1, {} })
  vim.cmd.IrlsUpdateChecks()
  t.equal(t.notice(), "irls: the checks are up to date")
end

function scenarios.hand_written_checks_go_only_on_request_with_opt(t)
  use_real_tools()
  t.open_text(RUN .. BY_HAND)
  t.will_choose("Cancel")
  vim.cmd.IrlsUpdateChecks()
  t.await("question", function()
    return t.prompt
  end)
  t.equal({ t.prompt, t.text() }, { "irls: the checks are hand-written", RUN .. BY_HAND })

  vim.fn.append("$", { "define void @g() {", "  ret void", "}" })
  t.equal(vim.fn.getcompletion("IrlsUpdateChecks ", "cmdline"), { "@f", "@g" })
  t.prompt = nil
  vim.cmd("$IrlsUpdateChecks")
  t.equal({ t.notice(), t.prompt }, { "irls: the checks are updated" })
  t.contains(t.text(), "; CHECK: shl\n")
  t.will_choose("Replace them")
  vim.cmd.IrlsUpdateChecks()
  t.equal({ t.notice(), t.notice() }, { "irls: the checks are up to date", "irls: the checks are updated" })
  t.equal(t.prompt, "irls: the hand-written checks of @f stay")
  t.contains(t.text(), "shl i32 [[X]], 3")

  t.prompt = nil
  vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(RUN .. BY_HAND, "\n"))
  vim.cmd("IrlsUpdateChecks! f")
  t.equal({ t.notice(), t.prompt }, { "irls: the checks are updated" })
end

function scenarios.an_update_leaves_a_changed_text_alone_with_opt(t)
  use_real_tools()
  t.open("lit.ll")
  vim.cmd.IrlsUpdateChecks()
  vim.fn.append(1, "; typed meanwhile")
  local typed = t.text()
  t.contains(t.notice(), "the file has changed meanwhile")
  t.equal(t.text(), typed)
end

function scenarios.a_new_file_stays_unsaved_and_needs_no_llvm(t)
  local path = vim.fs.dirname(vim.fn.exepath("irls"))
  vim.lsp.config("irls", { cmd_env = { PATH = path } })
  t.open("unwritten.ll")
  vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.fn.readfile("lit.ll"))
  vim.cmd.IrlsUpdateChecks()
  t.contains(t.notice(), "the checks are updated (opt is not installed, so the embedded LLVM")
  vim.cmd.IrlsTest()
  t.contains(t.notice(), "unwritten.ll passed (opt is not installed")
  t.equal(vim.fn.filereadable("unwritten.ll"), 0)
end

function scenarios.one_run_line_runs_and_can_be_stopped(t)
  t.open_text("; RUN: true\n; RUN: sh -c 'echo $$ > %S/pid; exec sleep 100'\n; no command")
  vim.cmd("1IrlsTest")
  t.equal(t.notice(), "irls: text.ll:1 passed")
  vim.cmd("3IrlsTest")
  t.equal(t.notice(), "irls: line 3 is no RUN line")
  vim.cmd.IrlsTest()
  local pid = t.await("process", function()
    return vim.fn.filereadable("pid") == 1 and tonumber(on_disk("pid"))
  end)
  vim.cmd.IrlsStop()
  t.contains(t.notice(), "is stopped")
  t.await("its end", function()
    return not vim.uv.kill(pid, 0)
  end)
end

function scenarios.an_edit_of_ours_warns_of_the_checks(t)
  local advice = "may be out of date. :IrlsUpdateChecks writes them anew."
  t.open_text(RUN .. "; CHECK: define\n" .. on_disk("fold-phi.ll"))
  t.go_to("= phi")
  vim.cmd.IrlsPreview()
  t.diff_sides()
  t.press("<CR>")
  t.await("warning", function()
    return table.concat(t.notices):find(advice, 1, true)
  end)
  vim.cmd.undo()
  t.notices = {}
  t.go_to("= phi")
  choose_action("Fold")
  t.contains(t.notice(), advice)
  t.go_to("pick(")
  vim.lsp.buf.rename("strlen")
  t.contains(t.notice(), "@strlen by its name. :IrlsUpdateChecks")
end

function scenarios.only_a_trusted_project_names_programs(t)
  local trust, here = require("irls.trust"), vim.uv.fs_realpath(".")
  vim.fn.mkdir(vim.fn.stdpath("state"), "p")
  vim.fn.mkdir("bin")
  vim.fn.writefile({ "#!/bin/sh" }, "bin/ours")
  vim.fn.setfperm("bin/ours", "rwx------")
  vim.fn.writefile({ 'tools = "bin"' }, "irls.toml")
  assert(vim.secure.trust({ action = "allow", bufnr = vim.fn.bufadd("irls.toml") }))
  assert(vim.secure.trust({ action = "allow", bufnr = vim.fn.bufadd("..") }))
  t.equal(trust.folders(), {})
  assert(vim.secure.trust({ action = "allow", path = "." }))
  vim.cmd("silent trust ++deny irls.toml")
  t.notices = {}
  local client = t.open_text("; RUN: ours")
  t.contains(t.notice(), "passed over")
  vim.cmd.IrlsTest()
  t.contains(t.notice(), "could not run")
  t.contains(vim.fn.getqflist()[1].text, "ours is not installed; name its folder with the setting irls.tools")

  vim.cmd("silent trust ++remove irls.toml")
  t.equal(trust.folders(), { here })
  client:stop(true)
  t.await("its end", function()
    return not vim.lsp.get_client_by_id(client.id)
  end)
  t.notices = {}
  t.open("text.ll")
  vim.cmd.IrlsTest()
  t.equal(t.notice(), "irls: text.ll passed")
end

return scenarios
