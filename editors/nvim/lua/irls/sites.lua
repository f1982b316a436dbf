--- Candidate sites: in the quickfix list, and as a diff.
local diff = require("irls.diff")
local server = require("irls.server")

local M = {}

local function fill_quickfix(items)
  vim.fn.setqflist({}, " ", { title = "irls sites", items = items })
  vim.cmd("botright copen")
end

local function with_sites(buffer, receive)
  server.request(buffer, "irls/sites", server.document(buffer), function(sites, client)
    receive(sites or {}, client)
  end)
end

function M.list(with_refused)
  local buffer = vim.api.nvim_get_current_buf()
  with_sites(buffer, function(sites, client)
    local items = {}
    for _, site in ipairs(sites) do
      if with_refused or not site.reason then
        local start = site.range.start
        table.insert(items, {
          bufnr = buffer,
          lnum = start.line + 1,
          col = server.byte_column(buffer, start, client.offset_encoding) + 1,
          text = ("%s: %s"):format(site.transform, site.reason and "refused: " .. site.reason or site.title),
        })
      end
    end
    if #items > 0 then
      fill_quickfix(items)
    else
      server.tell(#sites > 0 and "no eligible sites; :IrlsSites! lists the refused ones" or "no sites")
    end
  end)
end

--- What a code lens runs.
function M.show_locations(locations, context)
  local client = assert(vim.lsp.get_client_by_id(context.client_id))
  fill_quickfix(vim.lsp.util.locations_to_items(locations, client.offset_encoding))
end

local function preview_site(buffer, site)
  local tick = vim.b[buffer].changedtick
  local function is_current()
    if vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].changedtick == tick then
      return true
    end
    server.tell("the file has changed since this preview. Ask for it again.", vim.log.levels.WARN)
  end
  local function apply(action, client)
    if is_current() then
      vim.lsp.util.apply_workspace_edit(action.edit, client.offset_encoding)
      return action.command and client:exec_cmd(action.command, { bufnr = buffer })
    end
  end
  server.request(buffer, "irls/preview", site.action, function(texts, client)
    local after = diff.show(texts, "now", "after " .. site.transform, function()
      return is_current() and server.request(buffer, "codeAction/resolve", site.action, apply)
    end)
    server.tell(site.title .. ": <CR> applies it, q closes")
    -- A proof or a run may take seconds. It fails if the user has applied the change by then.
    client:request("irls/validate", site.action, function(_, found)
      if found and vim.api.nvim_buf_is_valid(after) then
        local level = found.verdict == "wrong" and vim.log.levels.ERROR or nil
        server.tell(("%s: %s"):format(site.transform, found.summary), level)
      end
    end, buffer)
  end)
end

--- Preview the site on the cursor's line, or the one that it points at in the quickfix list.
function M.preview()
  if vim.bo.buftype == "quickfix" then
    vim.cmd.normal({ vim.keycode("<CR>"), bang = true })
  end
  local buffer, line = vim.api.nvim_get_current_buf(), vim.fn.line(".") - 1
  with_sites(buffer, function(sites)
    local here = vim.tbl_filter(function(site)
      return site.range.start.line <= line and line <= site.range["end"].line
    end, sites)
    local eligible = vim.tbl_filter(function(site)
      return not site.reason
    end, here)
    if #eligible == 0 then
      server.tell(here[1] and ("%s: refused: %s"):format(here[1].transform, here[1].reason) or "no site on this line")
    elseif #eligible == 1 then
      preview_site(buffer, eligible[1])
    else
      local function title(site)
        return site.title
      end
      vim.ui.select(eligible, { prompt = "Preview", format_item = title }, function(site)
        return site and preview_site(buffer, site)
      end)
    end
  end)
end

return M
