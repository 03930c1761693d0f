const assert = require('node:assert/strict');
const { test } = require('mocha');
const { eventually, lensTitles, open, run, screenshot } = require('./editor.cjs');

test("takes the README's screenshot", async () => {
  await run('workbench.action.closeSidebar');
  await open('dags/export_shards.py', 'DAG("export_shards"');
  await eventually(async () => assert.match(await lensTitles('dags/export_shards.py'), /4 of 100 tasks/));
  await run('editor.action.showHover');
  await screenshot('lens-and-hover', 560);
});
