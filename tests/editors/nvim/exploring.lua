--- Following a function through LLVM.
local scenarios = {}

local FOLDER = vim.fs.dirname(vim.fs.dirname(arg[1]))
local EXPLORE = vim.fn.readblob(FOLDER .. "/explore.ll")
local CRASHING = 'define void @f() "instrument-function-entry"="unheard-of" {\n  ret void\n}'

local function shows(t, buffer, part)
  t.await(part, function()
    return t.text(buffer):find(part, 1, true)
  end)
end

local function new_file(t, name)
  t.await(name, function()
    return vim.fn.expand("%:t") == name
  end)
  t.equal({ vim.bo.filetype, vim.bo.modified, vim.fn.filereadable(name) }, { "llvm", true, 0 })
  return t.text()
end

local function edit(command)
  vim.cmd(command)
  vim.api.nvim_exec_autocmds("TextChanged", { buffer = 0 })
end

--- The lines that are lit up.
local function linked(buffer)
  local marks = vim.api.nvim_buf_get_extmarks(buffer, vim.api.nvim_get_namespaces()["irls.assembly"], 0, -1, {})
  return vim.tbl_map(function(mark)
    return vim.trim((vim.fn.getbufoneline(buffer, mark[2] + 1):gsub("%s+", " ")))
  end, marks)
end

function scenarios.extract(t)
  t.open_text(EXPLORE)
  vim.cmd("IrlsExtract")
  t.contains(t.notice(), "Put the cursor in the definition of a function")
  t.go_to("%eight = ")
  vim.cmd("IrlsExtract")
  t.equal(new_file(t, "scale.ll"), t.irls("--extract", "scale", "text.ll"))
  t.await("server", function()
    return vim.lsp.get_clients({ bufnr = 0 })[1]
  end)

  vim.cmd("tabfirst | %IrlsExtract")
  t.contains(new_file(t, "scan.ll"), "define i32 @scale")

  vim.cmd.tabfirst()
  t.go_to("@scale")
  t.will_choose("Extract into a new file")
  vim.lsp.buf.code_action()
  t.equal(new_file(t, "scale-2.ll"), t.irls("--extract", "scale", "text.ll"))
end

function scenarios.steps(t)
  t.open_text(EXPLORE)
  t.go_to("%eight = ")
  t.will_choose("O2")
  vim.cmd("IrlsSteps")
  local list = vim.api.nvim_win_get_buf(t.window_of("irlssteps"))
  shows(t, list, "; 4 passes of O2 change @scale.")
  shows(t, list, " proved")
  t.equal(vim.split(vim.fn.getline(2), " +", { trimempty = true }), { "1", "sroa", "proved", "+1", "-4" })
  shows(t, list, ". @scale is ")
  t.go_to("sroa")
  t.press("K")
  t.contains(t.notice(), "proved")

  t.go_to("instcombine")
  t.press("<CR>")
  local before, after = t.diff_sides()
  t.equal(after, (before:gsub("mul i32 %%x, 8", "shl i32 %%x, 3")))
  t.contains(after, "shl")
  t.press("q")
  t.press("t")
  t.equal(new_file(t, "scale-instcombine.ll"), t.irls("--passes", "O2", "--function", "scale", "--step", "3", "text.ll"))

  vim.cmd.tabfirst()
  vim.api.nvim_buf_set_lines(vim.fn.bufnr("text.ll"), 0, 0, false, { "" })
  t.press("t")
  t.contains(t.notice(), "The file has changed")
  t.press("q")
  t.equal(#vim.api.nvim_tabpage_list_wins(0), 1)
end

function scenarios.the_proofs_of_steps_can_be_stopped(t)
  t.open_text(EXPLORE)
  t.go_to("%eight = ")
  vim.cmd("IrlsSteps O2")
  shows(t, 0, "; 4 passes of O2 change @scale. Proving…")
  t.press("s")
  shows(t, 0, "; 4 passes of O2 change @scale. Stopped.\n  1 sroa")
end

function scenarios.which_pass(t)
  t.open_text(EXPLORE)
  t.go_to("%eight = ")
  vim.cmd("IrlsWhichPass O2")
  shows(t, 0, "; 2 passes of O2 change line 26.")
  t.contains(vim.fn.getline(3), "changed it to: %eight = shl i32 %x, 3")
  vim.fn.cursor(2, 1)
  t.press("<CR>")
  t.contains(t.diff_sides(), "alloca")
  t.press("qq")

  t.go_to("%mixed = ")
  vim.cmd("IrlsWhichPass O2")
  shows(t, 0, "; No pass of O2 changes line 27.")
end

function scenarios.steps_come_early_and_stop_with_opt(t)
  vim.uv.fs_copyfile(FOLDER .. "/lingering-opt", "opt")
  vim.lsp.config("irls", { settings = { irls = { opt = vim.fs.abspath("opt") } } })
  t.open_text(EXPLORE)
  local source = vim.api.nvim_get_current_win()
  for _, keys in ipairs({ "s", ":IrlsStop<CR>", "q" }) do
    vim.fn.delete("opt.pid")
    vim.api.nvim_set_current_win(source)
    t.go_to("%eight = ")
    vim.cmd("IrlsSteps O2")
    shows(t, 0, "instcombine")
    t.equal(vim.fn.getline(1), "; Running O2…")
    local pid = t.await("process", function()
      return vim.uv.fs_stat("opt.pid") and tonumber(vim.fn.readblob("opt.pid"))
    end)
    t.press(keys)
    assert(vim.wait(15000, function()
      return not vim.uv.kill(pid, 0)
    end), "the process outlives " .. keys)
    if keys ~= "q" then
      shows(t, 0, "; Stopped.\n  1 sroa")
    end
  end
end

function scenarios.passes_on_a_function_or_the_file(t)
  t.open_text(EXPLORE)
  local function defined(command, at)
    t.go_to(at)
    vim.cmd(command)
    local names = vim.iter(t.diff_sides():gmatch("define %w+ (@%w+)")):totable()
    t.press("q")
    return names
  end
  t.equal(defined("IrlsPasses O2", "%eight = "), { "@scale" })
  t.equal(defined("IrlsPasses! O2", "%eight = "), { "@scan", "@scale" })
  t.equal(defined("IrlsPasses O2", "target"), { "@scan", "@scale" })
end

function scenarios.remarks(t)
  t.open_text(EXPLORE)
  local function remarks()
    return vim.diagnostic.get(0, { namespace = vim.api.nvim_get_namespaces()["irls.remarks"] })
  end
  t.go_to("%eight = ")
  vim.cmd("IrlsRemarks O2")
  t.contains(t.notice(), "O2 has no remarks on @scale")
  vim.cmd("IrlsRemarks! O2")
  t.contains(t.notice(), "O2 has 3 remarks on this file")
  local last = remarks()[3]
  t.equal(vim.fn.getline(last.lnum + 1):sub(last.col + 1), "%new = call i32 @opaque(i32 %old)")
  t.contains(last.message, "call instruction cannot be vectorized")
  t.equal({ #vim.fn.getloclist(0), vim.fn.winnr("$") }, { 3, 2 })
  vim.cmd("IrlsClearRemarks")
  t.equal({ remarks(), vim.fn.getloclist(0), vim.fn.winnr("$") }, { {}, {}, 1 })

  t.go_to("%old = ")
  vim.cmd("IrlsRemarks O2")
  t.contains(t.notice(), "O2 has 3 remarks on @scan")
  edit("1delete")
  t.equal(remarks(), {})
end

function scenarios.assembly(t)
  t.open_text(EXPLORE)
  local source = vim.api.nvim_get_current_buf()
  t.go_to("%mixed = ")
  vim.cmd("IrlsAsm")
  local window = t.window_of("irlsasm")
  local listing = vim.api.nvim_win_get_buf(window)
  shows(t, listing, "; @scale\n")
  t.equal(linked(listing), { "xorl %esi, %eax" })

  vim.api.nvim_set_current_win(window)
  t.go_to("leal")
  t.equal(vim.fn.synIDattr(vim.fn.synID(vim.fn.line("."), vim.fn.col("."), true), "name"), "irlsAsmMnemonic")
  t.equal(linked(source), { "%eight = mul i32 %kept, 8" })
  t.press("<CR>")
  t.equal(vim.api.nvim_get_current_line(), "  %eight = mul i32 %kept, 8")

  edit("%s/xor/sub/")
  shows(t, listing, "subl")
  edit("%s/sub i32 %eight/sub i32 %eihgt/")
  shows(t, listing, "; Stale: LLVM compiles only a file with no errors. Line 27")
  t.contains(t.text(listing), "subl")
  t.equal(linked(listing), {})
  edit("%s/sub i32 %eihgt/and i32 %eight/ | 1")
  shows(t, listing, "andl")

  t.go_to("%old = ")
  shows(t, listing, "; @scan\n")
  vim.api.nvim_set_current_win(window)
  t.press("q")
  t.equal({ vim.fn.winnr("$"), linked(source) }, { 1, {} })
end

function scenarios.assembly_for_another_machine(t)
  t.open_text(EXPLORE)
  t.go_to("%mixed = ")
  vim.cmd("IrlsAsm riscv64")
  local window = t.window_of("irlsasm")
  local listing = vim.api.nvim_win_get_buf(window)
  shows(t, listing, "slli")
  t.equal(vim.fn.getcompletion("IrlsAsm wasm", "cmdline"), { "wasm32-unknown-unknown" })
  t.equal(vim.fn.getcompletion("IrlsAsm aarch64 cortex-a53", "cmdline"), { "cortex-a53" })

  vim.api.nvim_set_current_win(window)
  t.will_choose("AArch64 Linux")
  t.press("t")
  shows(t, listing, "eor")
  t.will_choose("cortex-a53")
  t.press("c")
  shows(t, listing, "; @scale · aarch64-unknown-linux-gnu · cortex-a53\n")
  vim.cmd("IrlsAsm default skylaek")
  shows(t, listing, "Did you mean 'skylake'?")
end

function scenarios.a_crash_offers_its_input(t)
  t.open_text(CRASHING)
  t.will_choose("Open its input")
  vim.cmd("IrlsSteps O2")
  t.contains(new_file(t, "crash.ll"), "; RUN: opt -S -passes=ee-instrument ")
  t.contains(t.prompt, "in ee-instrument on @f")

  vim.cmd.tabnew()
  vim.fn.writefile({ "define void @f() {", "  call void @llvm.x86.sse2.pause()", "  ret void", "}" }, "pause.ll")
  t.open("pause.ll")
  vim.cmd("IrlsAsm aarch64")
  vim.api.nvim_set_current_win(t.window_of("irlsasm"))
  shows(t, 0, "(i opens its input)")
  t.press("i")
  t.contains(new_file(t, "crash-2.ll"), "; RUN: llc -mtriple=aarch64 ")
end

function scenarios.a_missing_pass_is_run_with_opt(t)
  t.open_text(EXPLORE)
  t.go_to("%eight = ")
  t.will_choose("Cancel")
  vim.cmd("IrlsSteps mem2reg")
  shows(t, 0, "; Stopped.")
  t.contains(t.prompt, "Its nearest pass is sroa")
  t.press("q")

  t.will_choose("from the PATH")
  vim.cmd("IrlsPasses mem2reg")
  t.contains(select(2, t.diff_sides()), "mul i32 %x, 8")
  t.press("q")
  vim.ui.select = error
  vim.cmd("IrlsSteps mem2reg")
  shows(t, 0, "; 1 pass of mem2reg changes @scale.")
end

function scenarios.passes_and_targets_may_be_typed_in_any_case(t)
  t.open("debug.ll")
  t.go_to("%five =")
  t.equal(vim.fn.getcompletion("IrlsPasses o", "cmdline")[1], "O1")
  t.equal(vim.fn.getcompletion("IrlsAsm AArch", "cmdline"), { "aarch64-unknown-linux-gnu" })
  vim.cmd("IrlsAsm AArch64")
  local assembly = vim.api.nvim_win_get_buf(t.window_of("irlsasm"))
  t.await("listing", function()
    return t.text(assembly):find("x30")
  end)
  vim.cmd.IrlsPasses("SROA,o2")
  t.diff_sides()
  t.contains(vim.api.nvim_buf_get_name(0), "after sroa,O2")
end

return scenarios
