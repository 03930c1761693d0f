const assert = require('node:assert/strict');
const fs = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');
const { suite, test } = require('mocha');
const vscode = require('vscode');
const { eventually, lensTitles, open, run, uriOf } = require('./editor.cjs');

async function serverState() {
  await run('dagcap.debugInformation');
  return JSON.parse(vscode.window.activeTextEditor.document.getText()).server;
}

suite('a Python project with no Airflow in it', () => {
  test('starts no server', async () => {
    await open('dags/jobs.py');
    await eventually(() => assert.ok(vscode.extensions.getExtension('dagcap.dagcap').isActive));
    // Time for the search of the workspace to end and for a server, if one was started, to come up.
    await sleep(5000);
    assert.equal(await serverState(), 'not running');
  });

  test('starts it once a DAG is opened', async () => {
    const dag = 'from airflow.sdk import DAG, BaseOperator\nwith DAG("first"):\n    BaseOperator(task_id="only")\n';
    fs.writeFileSync(uriOf('dags/first.py').fsPath, dag);
    await open('dags/first.py');
    await eventually(async () => assert.match(await lensTitles('dags/first.py'), /task/));
    assert.equal(await serverState(), 'running');
  });
});
