local scenarios = {}

--- The lens as Neovim holds it, which only the server's request to refresh brings up to date.
local function await_lens(t, start, line)
  return t.await("lens " .. start, function()
    for _, each in ipairs(vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0)) do
      local lens = each.lens or each
      if lens.range.start.line == line and lens.command and vim.startswith(lens.command.title, start) then
        return lens.command
      end
    end
  end)
end

local function shows_poison()
  return vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):any(function(each)
    return each.inlay_hint.label == "→ poison"
  end)
end

function scenarios.a_wrong_pair_is_shown_run_and_cured(t)
  local client = t.open("prove.ll")
  await_lens(t, "proved", 9)
  await_lens(t, "wrong: @tgt_negate returns poison", 20)
  t.await("hint", shows_poison)
  client:exec_cmd(await_lens(t, "Run this counterexample", 20))
  t.contains(t.notice(), "i8 -128) returned i8 poison")

  t.await("cure", function()
    local wrong = vim.diagnostic.get(0)[1]
    return wrong and wrong.code == "wrong" and wrong.user_data.lsp.relatedInformation[2]
  end)
  t.go_to("sub nsw")
  t.will_choose("Drop `nsw` from %r")
  vim.lsp.buf.code_action()
  await_lens(t, "proved", 20)
  t.contains(t.text(), "%r = sub i8 %x, %y")
  t.equal(vim.diagnostic.get(0), {})
  t.await("clean lines", function()
    return not shows_poison()
  end)
end

function scenarios.an_edit_withdraws_a_verdict_at_once(t)
  t.open("prove.ll")
  local verdict = await_lens(t, "proved", 9)
  vim.api.nvim_buf_set_lines(0, 10, 10, false, { "  %unused = add i8 1, 2" })
  t.equal(verdict.title, "proving…")
  await_lens(t, "proved", 9)
end

return scenarios
