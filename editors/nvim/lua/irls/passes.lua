--- Choosing a pipeline, and what it would do to a function or the file.
local diff = require("irls.diff")
local exploring = require("irls.exploring")
local server = require("irls.server")

local M = {}

--- LLVM's own spelling of each name that it is known to have, such as `sroa,O2` for `SROA,-o2`.
local function respell(pipeline, passes)
  local known = {}
  for _, pass in ipairs(passes) do
    known[pass.name:lower()] = pass.name
  end
  local respelt = pipeline:gsub("[^%s,()<>]+", function(word)
    local bare = word:gsub("^%-", ""):lower()
    return known[bare] or bare:find("^o[0-3sz]$") and "O" .. bare:sub(2) or word
  end)
  return respelt
end

--- Calls `run` with the pipeline, in this window. If that is empty, the user picks one.
function M.with_pipeline(pipeline, prompt, run)
  if pipeline ~= "" then
    return run(respell(pipeline, server.ask_now("irls/passes", vim.empty_dict()) or {}))
  end
  local window = vim.api.nvim_get_current_win()
  server.request(vim.api.nvim_get_current_buf(), "irls/passes", vim.empty_dict(), function(passes)
    server.pick(prompt, passes, function(name)
      if vim.api.nvim_win_is_valid(window) then
        vim.api.nvim_set_current_win(window)
        run(name)
      end
    end)
  end)
end

function M.preview(pipeline, whole_file)
  local params = { pipeline = pipeline, position = not whole_file and exploring.position(0) or nil }
  exploring.ask(vim.api.nvim_get_current_buf(), "irls/runPasses", params, {
    receive = function(result)
      if result.before == result.after then
        local within = result["function"] and " in " .. result["function"] or ""
        return server.tell(vim.trim(("%s changes nothing%s. %s"):format(pipeline, within, result.note or "")))
      end
      diff.show(result, "input", "after " .. pipeline)
      if result.note then
        server.tell(result.note)
      end
    end,
  })
end

--- Completes the name after the last comma.
function M.complete(typed)
  local earlier = typed:match("^.*,") or ""
  return vim
    .iter(server.ask_now("irls/passes", vim.empty_dict()) or {})
    :map(function(pass)
      return server.starts_in_any_case(earlier .. pass.name, typed) and earlier .. pass.name or nil
    end)
    :totable()
end

return M
