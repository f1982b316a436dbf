--- What the views of LLVM's work share: asking, and what to do about a crash or a missing pass.
local server = require("irls.server")

local M = {}

--- The user has agreed to the `opt` on the PATH, until Neovim ends.
local takes_offer = false
--- Requests under way, as a set.
local pending = {}

--- In a tab page of its own, and unsaved. Its name is that of no file, beside the source.
function M.open_as_new_file(source, name, text)
  local folder = vim.fs.dirname(vim.api.nvim_buf_get_name(source))
  local stem = vim.fs.joinpath(folder, (name:gsub('[@"]', ""):gsub("[^%w_.-]+", "-"):sub(1, 60)))
  local path, count = stem .. ".ll", 1
  while vim.uv.fs_stat(path) or vim.fn.bufexists(path) == 1 do
    count = count + 1
    path = ("%s-%d.ll"):format(stem, count)
  end
  local buffer = vim.fn.bufadd(path)
  vim.cmd("tab sbuffer " .. buffer)
  vim.bo[buffer].buflisted = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(text, "\r?\n", { trimempty = true }))
end

function M.confirm(prompt, action, answer)
  vim.ui.select({ action, "Cancel" }, { prompt = "irls: " .. prompt, format_item = tostring }, function(choice)
    answer(choice == action)
  end)
end

--- After a crash, it offers the input that LLVM crashed on.
function M.show_failure(buffer, failure)
  local test = vim.tbl_get(failure, "data", "test")
  if not test then
    return server.tell(failure.message, vim.log.levels.ERROR)
  end
  M.confirm(failure.message, "Open its input", function(agrees)
    return agrees and M.open_as_new_file(buffer, "crash", test)
  end)
end

---@class irls.Handlers
---@field receive fun(result: any, client: vim.lsp.Client)
---@field fail fun(failure: table)? In place of showing it.
---@field stopped fun()?

--- Returns a function that cancels it. The offered `opt` runs only what the embedded LLVM cannot, so
--- that a pipeline has the same steps before and after the user agrees.
---@param handlers irls.Handlers
function M.ask(buffer, method, params, handlers)
  local client, id = server.client(buffer), nil
  local function cancel()
    if pending[cancel] then
      pending[cancel] = nil
      if client and id then
        client:cancel_request(id)
      end
      if handlers.stopped then
        handlers.stopped()
      end
    end
  end
  local function finish(failure, result)
    pending[cancel] = nil
    if not failure then
      handlers.receive(result, client)
    elseif handlers.fail then
      handlers.fail(failure)
    else
      M.show_failure(buffer, failure)
    end
  end
  local function send(more)
    local all = vim.tbl_extend("force", server.document(buffer), params, more)
    id = select(2, client:request(method, all, function(failure, result)
      id = nil
      if not (pending[cancel] and vim.api.nvim_buf_is_loaded(buffer)) then
        return cancel()
      end
      local opt = failure and vim.tbl_get(failure, "data", "opt")
      if not opt then
        return finish(failure, result)
      end
      local function answer(agrees)
        takes_offer = takes_offer or agrees
        if agrees and pending[cancel] then
          send({ takesOffer = true })
        else
          cancel()
        end
      end
      if takes_offer then
        answer(true)
      else
        M.confirm(failure.message, "Use " .. opt .. " from the PATH", answer)
      end
    end, buffer))
  end

  pending[cancel] = true
  if client then
    send({})
  else
    finish({ message = server.NOT_ATTACHED })
  end
  return cancel
end

--- Whether there was anything to stop.
function M.stop()
  local all = vim.tbl_keys(pending)
  for _, cancel in ipairs(all) do
    cancel()
  end
  return #all > 0
end

--- In the protocol's terms. Nil if no server is attached.
function M.position(window)
  local client = server.client(vim.api.nvim_win_get_buf(window))
  return client and server.cursor(window)(client).position
end

--- The functions that these lines touch. They count from 1.
function M.extract(first, last)
  local buffer = vim.api.nvim_get_current_buf()
  local range = { start = { line = first - 1, character = 0 }, ["end"] = { line = last, character = 0 } }
  M.extract_range(buffer, range)
end

function M.extract_range(buffer, range)
  M.ask(buffer, "irls/extract", { range = range }, {
    receive = function(result)
      M.open_as_new_file(buffer, result.functions[1], result.text)
    end,
  })
end

function M.open_dump(buffer, position)
  M.ask(buffer, "irls/dumpAsModule", { position = position }, {
    receive = function(result)
      M.open_as_new_file(buffer, "dump", result.text)
    end,
  })
end

return M
