--- The projects whose irls.toml may name programs, by Neovim's own :trust.
local M = {}

--- `vim.secure.read` would prompt, so this reads the list that `:help trust` names.
local function entries()
  local path = vim.fs.joinpath(vim.fn.stdpath("state"), "trust")
  local found = {}
  for _, line in ipairs(vim.fn.filereadable(path) == 1 and vim.fn.readfile(path) or {}) do
    local mark, name = line:match("^(%S+) (.+)$")
    if name then
      found[name] = mark
    end
  end
  return found
end

--- The server's trust is by name, and takes in subfolders. So a trusted file does not count, since
--- its trust ends when it changes; nor does a folder that is no project, such as one full of clones.
function M.folders()
  local all = entries()
  local function has_denial(folder)
    return vim.iter(all):any(function(name, mark)
      return mark == "!" and vim.startswith(name, folder .. "/")
    end)
  end
  return vim.tbl_filter(function(name)
    return all[name] == "directory" and vim.uv.fs_stat(name .. "/irls.toml") ~= nil and not has_denial(name)
  end, vim.tbl_keys(all))
end

--- The `before_init` of the client. What the user has listed in `init_options` stays.
function M.declare(params)
  local folders, options = M.folders(), params.initializationOptions or {}
  if #folders > 0 then
    vim.list_extend(folders, options.trustedFolders or {})
    params.initializationOptions = vim.tbl_extend("force", options, { trustedFolders = folders })
  end
end

return M
