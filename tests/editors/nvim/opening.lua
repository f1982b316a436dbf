--- Files that are no module as they stand: bitcode and pass dumps.
local scenarios = {}

function scenarios.bitcode_opens_as_its_disassembly_with_opt(t)
  vim.system({ "opt-22", "debug.ll", "-o", "debug.bc" }):wait()
  local bytes = vim.fn.readblob("debug.bc")
  t.open("debug.bc")
  t.contains(t.text(), "define i32 @sum(ptr %numbers, i32 %count) {")
  t.equal({ vim.bo.filetype, vim.bo.modifiable, vim.bo.modified }, { "llvm", false, false })
  vim.cmd.IrlsRun("sum(@squares, 3)")
  t.contains(t.notice(), "returned i32 14")

  t.equal(pcall(vim.cmd, "write!"), false)
  t.equal(vim.fn.readblob("debug.bc"), bytes)
  vim.cmd("write saved.ll")
  t.equal(table.concat(vim.fn.readfile("saved.ll"), "\n") .. "\n", t.text())
end

function scenarios.damaged_bitcode_says_so_and_other_bc_files_are_left_alone(t)
  vim.fn.writefile({ "BC\192\222 and no more" }, "broken.bc", "b")
  vim.cmd.edit("broken.bc")
  t.contains(t.notice(), "broken.bc: cannot read this bitcode")
  t.contains(t.text(), "; broken.bc: cannot read this bitcode")
  vim.fn.writefile({ "scale = 2" }, "sum.bc")
  vim.cmd.edit("sum.bc")
  t.equal({ t.text(), vim.bo.filetype, vim.bo.modifiable }, { "scale = 2\n", "bc", true })
end

function scenarios.the_dump_at_the_cursor_opens_as_a_module(t)
  local dump = "; *** IR Dump After %s on f ***\ndefine i32 @f() {\n  ret i32 %d\n}\n"
  vim.fn.writefile(vim.split(dump:format("SROAPass", 1) .. dump:format("GVNPass", 2), "\n"), "passes.txt")
  t.open("passes.txt")
  local function opened(open, part)
    t.go_to(part)
    open()
    t.await("module", function()
      return vim.fn.tabpagenr() == 2
    end)
    t.contains(t.text(), part)
    t.equal(select(2, t.text():gsub("define", "")), 1)
    vim.cmd("bwipeout!")
  end
  opened(vim.cmd.IrlsOpenDump, "ret i32 2")
  t.will_choose("Open this dump as a module")
  opened(vim.lsp.buf.code_action, "ret i32 1")
end

return scenarios
