--- What works with no configuration and none of the plugin's commands.
local scenarios = {}

function scenarios.diagnostic_hover_and_action(t)
  t.open("errors.ll")
  local typo = t.await("diagnostic", function()
    return vim.diagnostic.get(0, { lnum = 4 })[1]
  end)
  t.equal(vim.api.nvim_buf_get_text(0, 4, typo.col, 4, typo.end_col, {}), { "%cuont" })
  t.contains(typo.message, "%cuont")

  t.open("fold-phi.ll")
  local original = t.text()
  t.go_to("phi i32")
  t.press("K")
  local hover = t.await("hover", function()
    return vim.b.lsp_floating_preview
  end)
  t.contains(t.text(vim.api.nvim_win_get_buf(hover)), "**fold-phi** applies")

  t.will_choose("Fold")
  local line = tostring(vim.fn.line("."))
  t.press("gra")
  t.await("edit", function()
    return vim.bo.modified
  end)
  t.equal(t.text(), t.irls("--apply", "fold-phi", "--at", line, "fold-phi.ll"))
  t.contains(t.text(), "; hover here")
  t.press("u")
  t.equal(t.text(), original)
end

function scenarios.file_types(t)
  vim.lsp.enable("irls", false)
  for name, case in pairs({
    ["empty.ll"] = { "llvm" },
    ["bare.ll"] = { "llvm", "define void @f() {", "  ret void", "}" },
    ["types.ll"] = { "llvm", "%option = type { i32 }", "@progname = global ptr null" },
    ["scanner.ll"] = { "lex", "%{", "#include <string>", "%}", "%%" },
    ["report.ll"] = { "lifelines", "/*", " * @progname report.ll", " */" },
  }) do
    vim.fn.writefile(vim.list_slice(case, 2), name)
    vim.cmd.edit(name)
    t.equal({ name, vim.bo.filetype }, { name, case[1] })
  end
end

function scenarios.colours_without_the_server(t)
  vim.lsp.enable("irls", false)
  vim.cmd.edit("fold-phi.ll")
  for text, group in pairs({
    ["define"] = "llvmKeyword",
    ["private"] = "llvmWord",
    ["phi i32"] = "llvmOpcode",
    ["br i1"] = "llvmOpcode",
    ["i32 @pick"] = "llvmType",
    ["@pick"] = "llvmGlobal",
    ["%first"] = "llvmLocal",
    ["join:"] = "llvmLabel",
    ["%d %d"] = "llvmString",
    ["10, ptr"] = "llvmNumber",
    ["hover here"] = "llvmComment",
  }) do
    t.go_to(text)
    t.equal({ text, vim.fn.synIDattr(vim.fn.synID(vim.fn.line("."), vim.fn.col("."), 1), "name") }, { text, group })
  end
  t.equal(vim.bo.commentstring, "; %s")
end

function scenarios.colours_from_the_server(t)
  t.open("fold-phi.ll")
  -- Only the server can tell that this name in a phi is a block.
  t.go_to("%left ]")
  local token = t.await("semantic token", function()
    return (vim.lsp.semantic_tokens.get_at_pos() or {})[1]
  end)
  local function look(group)
    return vim.api.nvim_get_hl(0, { name = group, link = false })
  end
  t.equal(look("@lsp.type." .. token.type .. ".llvm"), look("Label"))
  t.equal(vim.lsp.inlay_hint.is_enabled({ bufnr = 0 }), true)
end

function scenarios.code_lens(t)
  -- Neovim resolves a lens when it draws it, and with no screen it draws nothing.
  local client = t.open("fold-phi.ll")
  local document = { textDocument = vim.lsp.util.make_text_document_params() }
  local lenses = client:request_sync("textDocument/codeLens", document, t.patience).result
  client:exec_cmd(client:request_sync("codeLens/resolve", lenses[1], t.patience).result.command)
  local site = t.await("quickfix entry", function()
    return vim.fn.getqflist()[1]
  end)
  t.contains(site.text, "; hover here")
end

function scenarios.missing_server(t)
  vim.lsp.config("irls", { cmd = { "no-such-irls" } })
  vim.cmd.edit("fold-phi.ll")
  t.contains(table.concat(t.notices), "cannot find the program 'no-such-irls'. Install it with")
  t.notices = {}
  vim.cmd.IrlsSites()
  t.contains(t.notice(), "not attached")
  vim.cmd.checkhealth("irls")
  t.contains(t.text(), "ERROR Cannot find the program 'no-such-irls'")
end

return scenarios
