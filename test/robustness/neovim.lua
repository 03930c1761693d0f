-- Run after the manual's configuration, with a DAG file open. Prints what Neovim ends up showing, as JSON.
local function messages(containing)
  local found
  vim.wait(120000, function()
    found = vim.tbl_map(function(each) return each.message end, vim.diagnostic.get(0))
    return table.concat(found):find(containing, 1, true) ~= nil
  end, 50)
  return found
end

local seen = { opened = messages('100') }

vim.api.nvim_win_set_cursor(0, { 4, 6 })
vim.lsp.buf.hover()
vim.wait(120000, function() return vim.b.lsp_floating_preview ~= nil end, 50)
local popup = vim.api.nvim_win_get_buf(vim.b.lsp_floating_preview)
seen.hover = table.concat(vim.api.nvim_buf_get_lines(popup, 0, -1, false), '\n')

vim.api.nvim_buf_set_lines(0, 4, 5, true, { '    for i in range(50):' })
seen.typed = messages('50')

vim.fn.writefile({ '[core]', 'executor = LocalExecutor', 'max_active_tasks_per_dag = 9' }, 'airflow.cfg')
seen.configured = messages('9')

io.stdout:write(vim.json.encode(seen))
