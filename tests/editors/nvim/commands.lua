--- Each command of the plugin.
local scenarios = {}

local LOOP = [[
define i32 @sum(i32 %n) {
entry:
  br label %"</script><b>x"
"</script><b>x":
  %i = phi i32 [ 0, %entry ], [ %next, %"</script><b>x" ]
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %"</script><b>x", label %done
done:
  ret i32 %i
}
]]

--- The quickfix entries that start with a text, each with the source text that it points at.
local function entries(t, prefix)
  t.await("quickfix window", function()
    return vim.bo.buftype == "quickfix"
  end)
  return vim
    .iter(vim.fn.getqflist())
    :filter(function(item)
      return vim.startswith(item.text, prefix)
    end)
    :map(function(item)
      return { text = item.text, source = vim.fn.getbufoneline(item.bufnr, item.lnum):sub(item.col) }
    end)
    :totable()
end

function scenarios.sites(t)
  t.open("fold-phi.ll")
  vim.cmd("IrlsSites")
  local eligible = entries(t, "fold-phi")
  t.equal(#eligible, 1)
  t.equal(eligible[1].source, "%value = phi i32 [ %x, %left ], [ %y, %right ] ; hover here")

  vim.cmd("cclose | IrlsSites!")
  t.equal(#entries(t, "fold-phi"), 2)
  t.contains(entries(t, "fold-phi: refused: ")[1].text, "store")

  vim.cmd.cclose()
  t.open_text("@x = global i8 0")
  vim.cmd("IrlsSites")
  t.contains(t.notice(), "sites")
end

function scenarios.site_preview(t)
  t.open("fold-phi.ll")
  local original = t.text()
  t.go_to("hover names the store")
  vim.cmd("IrlsPreview")
  t.contains(t.notice(), "fold-phi: refused: ")

  t.go_to("hover here")
  vim.cmd("IrlsPreview")
  local folded = t.irls("--apply", "fold-phi", "fold-phi.ll")
  local function pick(text)
    return text:match("define i32 @pick%(.-\n}\n")
  end
  local before, after = t.diff_sides()
  t.equal({ pick(before), pick(after) }, { pick(original), pick(folded) })
  t.equal(after:find("@pick_and_count", 1, true), nil)
  t.press("q")
  t.equal({ t.text(), vim.bo.modified, vim.fn.tabpagenr("$") }, { original, false, 1 })

  t.go_to("; Try")
  vim.cmd("IrlsSites")
  entries(t, "")
  t.go_to("fold-phi: ")
  vim.cmd("IrlsPreview")
  t.diff_sides()
  t.press("<CR>")
  t.await("change", function()
    return vim.bo.modified
  end)
  t.equal(t.text(), folded)
end

function scenarios.stale_preview_is_not_applied(t)
  t.open("fold-phi.ll")
  local source = vim.api.nvim_get_current_buf()
  t.go_to("hover here")
  vim.cmd("IrlsPreview")
  t.diff_sides()
  t.contains(t.notice(), "<CR> applies it")
  t.contains(t.notice(), "fold-phi: proved")
  vim.api.nvim_buf_set_lines(source, 0, 0, false, { "; typed meanwhile" })
  local typed = t.text(source)
  t.press("<CR>")
  t.contains(t.notice(), "the file has changed")
  t.equal(t.text(source), typed)
end

function scenarios.graph(t)
  t.open_text(LOOP .. "define void @other() {\n  ret void\n}")
  vim.cmd("IrlsGraph")
  local window = t.window_of("irlsgraph")
  local buffer = vim.api.nvim_win_get_buf(window)
  local lines = vim.api.nvim_buf_get_lines(buffer, 0, -1, false)
  t.contains(table.remove(lines, 4), '│ %"</script><b>x"  ; loop header')
  t.equal(lines, {
    "@sum",
    "%entry",
    '  → %"</script><b>x"',
    '│   ↺ %"</script><b>x"  ; true',
    "│   → %done  ; false",
    "%done",
  })

  t.go_to("ret i32")
  t.equal(vim.api.nvim_win_get_cursor(window)[1], 7)

  vim.api.nvim_set_current_win(window)
  vim.fn.cursor(3, 1)
  t.press("<CR>")
  t.equal(vim.api.nvim_get_current_line(), '"</script><b>x":')

  vim.cmd("%s/done/finish/")
  vim.api.nvim_exec_autocmds("TextChanged", { buffer = 0 })
  t.await("renamed block", function()
    return t.text(buffer):find("→ %finish", 1, true)
  end)

  t.go_to("ret void")
  t.await("other function", function()
    return t.text(buffer) == "@other\n%0\n"
  end)

  vim.api.nvim_set_current_win(window)
  t.press("q")
  t.equal(#vim.api.nvim_list_wins(), 1)
  t.go_to("entry:")
end

function scenarios.graph_as_dot(t)
  t.open("fold-phi.ll")
  vim.cmd("IrlsGraph out.dot")
  t.contains(t.notice(), "the cursor is in no function")
  t.go_to("hover here")
  vim.cmd("IrlsGraph no/such/folder.dot")
  t.contains(t.notice(), "Can't open file")
  vim.cmd("IrlsGraph out.dot")
  t.contains(t.notice(), "wrote out.dot")
  t.equal(vim.fn.readblob("out.dot"), t.irls("--cfg", "pick", "fold-phi.ll"))
end

function scenarios.graph_drawn_by_graphviz(t)
  t.open_text(LOOP)
  local opened
  vim.ui.open = function(path)
    opened = path
  end
  vim.cmd("IrlsGraph!")
  t.contains(t.notice(), "wrote")
  t.contains(vim.fn.readblob(opened), "&lt;/script&gt;&lt;b&gt;x")
end

function scenarios.passes(t)
  t.open_text("define i32 @f(i32 %x) {\n  %y = mul i32 %x,   8 ; comment\n  ret i32 %y\n}")
  local original = t.text()
  local function module(instruction)
    return ("define i32 @f(i32 %%x) {\n  %%y = %s\n  ret i32 %%y\n}\n"):format(instruction)
  end

  vim.cmd("IrlsPasses instcombine")
  t.equal({ t.diff_sides() }, { module("mul i32 %x, 8"), module("shl i32 %x, 3") })
  t.equal(#vim.lsp.get_clients({ bufnr = 0 }), 0)
  t.press("q")
  t.equal({ t.text(), vim.bo.modified }, { original, false })

  t.will_choose("O2")
  vim.cmd("IrlsPasses")
  t.contains(select(2, t.diff_sides()), "local_unnamed_addr")
  t.press("q")

  vim.cmd("IrlsPasses dce")
  t.contains(t.notice(), "dce changes nothing")
  t.prompt = nil
  vim.cmd("IrlsPasses instcombin")
  local complaint = t.await("complaint", function()
    return t.prompt or t.notices[1] -- With an opt on the PATH, it comes with an offer.
  end)
  t.contains(complaint, "Did you mean 'instcombine'?")
  t.equal(vim.fn.getcompletion("IrlsPasses sroa,instc", "cmdline"), { "sroa,instcombine" })
end

function scenarios.health_and_help(t)
  t.open("fold-phi.ll")
  vim.cmd.checkhealth("irls")
  local ours, llvm = unpack(vim.split(t.irls("--version"), "\n"))
  t.contains(t.text(), "OK " .. ours)
  t.contains(t.text(), "OK " .. llvm)
  t.contains(t.text(), "attached to 1 buffer")

  for name in pairs(vim.api.nvim_get_commands({})) do
    if vim.startswith(name, "Irls") then
      vim.cmd.help(":" .. name)
      t.contains(vim.api.nvim_get_current_line(), "*:" .. name .. "*")
    end
  end
end

return scenarios
