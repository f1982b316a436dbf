--- Runs one scenario in this Neovim:  nvim --headless --clean -l harness.lua FILE NAME
local t = { notices = {}, patience = 90000 }

vim.notify = function(message)
  table.insert(t.notices, message)
end

function t.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(("expected %s\nbut got %s"):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

function t.contains(text, part)
  if not text:find(part, 1, true) then
    error(("expected %q in\n%s"):format(part, text), 2)
  end
end

--- Wait until `probe` gives something, and return that.
function t.await(what, probe)
  local found
  vim.wait(t.patience, function()
    found = probe()
    return found and true or false
  end, 20)
  return found or error(("no %s; notices: %s"):format(what, vim.inspect(t.notices)), 2)
end

--- The next notice.
function t.notice()
  return t.await("notice", function()
    return table.remove(t.notices, 1)
  end)
end

function t.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), "\n") .. "\n"
end

function t.open(path)
  vim.cmd.edit(path)
  return t.await("server", function()
    return vim.lsp.get_clients({ name = "irls", bufnr = 0 })[1]
  end)
end

function t.open_text(text)
  vim.fn.writefile(vim.split(text, "\n", { trimempty = true }), "text.ll")
  return t.open("text.ll")
end

function t.diff_sides()
  t.await("diff", function()
    return vim.wo.diff
  end)
  local left, right = unpack(vim.fn.tabpagebuflist())
  return t.text(left), t.text(right)
end

function t.window_of(filetype)
  return t.await(filetype, function()
    return vim.iter(vim.api.nvim_list_wins()):find(function(window)
      return vim.bo[vim.api.nvim_win_get_buf(window)].filetype == filetype
    end)
  end)
end

function t.press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

--- Put the cursor on the first occurrence. A script has no main loop to fire the event.
function t.go_to(text)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. text, "cW") > 0, text)
  vim.api.nvim_exec_autocmds("CursorMoved", { buffer = 0 })
end

--- Answer the next `vim.ui.select` with the first item that has this text.
function t.will_choose(text)
  vim.ui.select = function(items, options, choose)
    t.prompt = options.prompt
    choose(vim.iter(items):find(function(item)
      return options.format_item(item):find(text, 1, true)
    end))
  end
end

--- What the command line prints.
function t.irls(...)
  return vim.system({ "irls", ... }):wait().stdout
end

local passed, failure = xpcall(function()
  dofile(arg[1])[arg[2]](t)
  t.equal(vim.v.errmsg, "")
end, debug.traceback)
for _, client in ipairs(vim.lsp.get_clients()) do
  client:stop(true)
end
if not passed then
  io.stderr:write(failure, "\n")
end
vim.cmd.cquit({ count = passed and 0 or 1, bang = true })
