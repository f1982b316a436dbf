--- What LLVM's passes would do to the file.
local diff = require("irls.diff")
local server = require("irls.server")

local M = {}

local function run(buffer, pipeline)
  local params = vim.tbl_extend("error", server.document(buffer), { pipeline = pipeline })
  server.request(buffer, "irls/runPasses", params, function(result)
    if result.before == result.after then
      return server.tell(vim.trim(("%s changes nothing. %s"):format(pipeline, result.note or "")))
    end
    local function side(title, text)
      return diff.side(title, vim.split(text, "\n", { trimempty = true }))
    end
    diff.show(side("input", result.before), side("after " .. pipeline, result.after))
    if result.note then
      server.tell(result.note)
    end
  end)
end

--- With an empty pipeline, the user picks one.
function M.preview(pipeline)
  local buffer = vim.api.nvim_get_current_buf()
  if pipeline ~= "" then
    return run(buffer, pipeline)
  end
  server.request(buffer, "irls/passes", vim.empty_dict(), function(passes)
    local function describe(pass)
      return ("%-24s %s"):format(pass.name, pass.summary)
    end
    vim.ui.select(passes, { prompt = "What would LLVM do?", format_item = describe }, function(pass)
      return pass and run(buffer, pass.name)
    end)
  end)
end

--- Completes the name after the last comma.
function M.complete(typed)
  local client = server.client(0)
  local reply = client and client:request_sync("irls/passes", vim.empty_dict(), 5000)
  local earlier = typed:match("^.*,") or ""
  return vim
    .iter(reply and reply.result or {})
    :map(function(pass)
      return vim.startswith(earlier .. pass.name, typed) and earlier .. pass.name or nil
    end)
    :totable()
end

return M
