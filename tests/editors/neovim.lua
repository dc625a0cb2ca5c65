-- Waits for the error of an invalid loop, applies its quick fix and saves.
local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

assert(vim.wait(60000, function() return #errors() > 0 end), "no error arrived")
local error = errors()[1]
io.stdout:write(string.format("%d: %s\n", error.lnum + 1, error.message))

vim.api.nvim_win_set_cursor(0, { error.lnum + 1, error.col })
vim.ui.select = function(actions, _, choose) choose(actions[1]) end
vim.lsp.buf.code_action({ only = { "quickfix" } })
assert(vim.wait(60000, function() return vim.bo.modified and #errors() == 0 end), "the error stayed")
vim.cmd("write | quit")
