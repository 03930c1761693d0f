// Every command and every editor request, on given projects and on generated ones at two scales.
import { execFileSync } from 'node:child_process';
import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CancellationToken, CancellationTokenSource, LSPErrorCodes } from 'vscode-languageserver/node';
import { groupBy } from '../engine/src/base/collections';
import { typingPauseMilliseconds } from '../server/src/lsp/typing';
import { lspCommands, statusRequest, viewRequestTypes } from '../server/src/protocol';
import { busyDay, serveNight } from '../server/src/testing/mock-history';
import { dagcap, fixedClock, race, run } from './commands';
import { settle, waitUntilCached } from './edits';
import { atEvenSteps, type DagPlace, dagsInExplanation, explainAsJson, positionsIn } from './places';
import { copyOf, emptyFolder } from './scratch';
import { documentOf, type Server, startServer, timed } from './server';
import { duration, heading, reportFailure, row, times, verdict } from './table';
import { generatedShapes } from './workspaces';

const maxGrowth = 11;
/** The ratio of two times that nobody notices is mostly noise. */
const unnoticedSeconds = 0.1;
const timeoutSeconds = 15;

/** Seconds for each kind of work: infinite if it ran out of time, and negative if dagcap refused it after that long. */
type Timings = Record<string, number>;

/** The timings of projects that meet the plan's goal as they are, so that the plan searches for nothing. */
const withoutPlanSearch = new WeakSet<Timings>();

const commandsAbout = ({ id, file }: DagPlace): Record<string, string[]> => ({
  check: ['check'],
  'check --diff': ['check', '--diff', '--unsafe-fixes'],
  'explain FILE': ['explain', file],
  simulate: ['simulate'],
  'simulate --dag': ['simulate', '--dag', id],
  plan: ['plan', '--max-wait', '300'],
  'plan --shrink': ['plan', '--max-wait', '300', '--shrink'],
  pools: ['pools'],
  report: ['report', '--output', path.join(emptyFolder(), 'report.html')],
  config: ['config'],
  init: ['init', '--format', 'json'],
  diff: ['diff', 'HEAD'],
});

function requestsAbout(
  server: Server,
  root: string,
  dag: DagPlace,
  token: CancellationToken,
): Record<string, () => Promise<unknown>> {
  const { file, id: dagId } = dag;
  const [textDocument, at] = [documentOf(file), positionsIn(dag)];
  const send = (method: string, params: object) => () => server.connection.sendRequest(method, params, token);
  const ask = (name: string, position, rest = {}) => send(`textDocument/${name}`, { textDocument, position, ...rest });
  const view = (name: keyof typeof viewRequestTypes, params: object) => send(viewRequestTypes[name].method, params);
  const listActions = ask('codeAction', at.task, {
    range: { start: at.task, end: at.task },
    context: { diagnostics: [] },
  });
  const date = '2026-06-15';
  return {
    'First lens': () => server.open(file).then(() => server.lenses(file)),
    'Whole workspace': () => Promise.all([server.analysed(), server.edit(file)]),
    Edit: () => Promise.all([server.analysed(), server.edit(file)]),
    // Once typing pauses, the server works out the waits among DAGs, and then writes its cache.
    async 'After the pause'() {
      // The server's clock for the pause starts a moment after this one.
      await sleep(3);
      await view('overview', {})();
      await waitUntilCached(server);
    },
    'Lens among other DAGs': () => view('overview', {})().then(() => server.lenses(file)),
    Hovers: () => Promise.all(Object.values(at).map((position) => ask('hover', position)())),
    Navigation: () =>
      Promise.all([
        ...['completion', 'definition', 'prepareRename'].map((name) => ask(name, at.pool)()),
        ask('references', at.pool, { context: { includeDeclaration: true } })(),
        send(statusRequest.method, textDocument)(),
      ]),
    'List actions': listActions,
    async 'New pool'() {
      const action = (await listActions()).find(({ title, command }) => /new pool/.test(title) && command);
      if (!action) return { refusal: 'It is not offered.' };
      const chosen = { ...action.command.arguments[0], answers: { name: 'benchmark', slots: '2' } };
      return send('workspace/executeCommand', { command: lspCommands.applyAction, arguments: [chosen] })();
    },
    'Rename pool': () =>
      ask('rename', at.pool, { newName: 'benchmark' })().then((edit) => edit ?? { refusal: 'No pool.' }),
    'DAG view': view('dagView', { file, dagId, runs: 1 }),
    'Day view': view('day', { root, date }),
    'Week view': view('week', { root, date }),
    'Plan view': view('plan', { root, date, maxWait: 300, mode: 'raise' }),
    'Plan view, least limits': view('plan', { root, date, maxWait: 300, mode: 'shrink' }),
    'Backfill view': view('backfill', { file, dagId, from: '2026-06-01', to: '2026-06-07', maxWait: 300 }),
  };
}

/** `explain` runs cold. The other commands find the disk cache as it left it, as they would for a user. */
async function timeCommands(folder: string) {
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=bench', '-c', 'user.email=', ...args], { cwd: folder });
  for (const args of ['init --quiet', 'add --all', 'commit --quiet --message before']) git(...args.split(' '));
  const cache = emptyFolder();
  const { explained } = await race({ explained: dagcap(folder, explainAsJson, { cache }) }, 1);
  const [dag] = atEvenSteps(dagsInExplanation(folder, explained.stdout), 1);
  const timings: Timings = { 'explain, cold': explained.seconds };
  for (const [name, args] of Object.entries(commandsAbout(dag))) {
    if (name === 'diff') appendFileSync(dag.file, '\nbenchmark_change = 1\n');
    const { seconds, status, stdout, stderr } = await run(
      dagcap(folder, [...args, ...fixedClock], { cache }),
      timeoutSeconds,
    );
    if (/^\s+at |unknown option/m.test(stderr)) throw new Error(`${name} failed in ${folder}: ${stderr}`);
    if (name === 'plan' && stdout.includes('No change is needed')) withoutPlanSearch.add(timings);
    timings[name] = status === null ? Infinity : status > 1 ? -seconds : seconds;
  }
  return { dag, timings };
}

async function timeRequests(folder: string, dag: DagPlace) {
  const server = await startServer(folder);
  const timings: Timings = {};
  for (const name of Object.keys(requestsAbout(server, folder, dag, CancellationToken.None))) {
    if (name === 'Edit') await settle(server).then(() => waitUntilCached(server));
    if (name === 'After the pause') await sleep(Math.max(0, typingPauseMilliseconds - 1000 * timings.Edit));
    const cancellation = new CancellationTokenSource();
    const request = requestsAbout(server, folder, dag, cancellation.token)[name];
    let answer;
    const timeout = sleep(timeoutSeconds * 1000, 'late', { ref: false });
    const refused = (error) => {
      if (error.code === LSPErrorCodes.RequestFailed || answer === 'late') return { refusal: error.message };
      throw error;
    };
    const seconds = await timed(async () => (answer = await Promise.race([request().catch(refused), timeout])));
    timings[name] = answer === 'late' ? Infinity : answer?.refusal ? -seconds : seconds;
    if (name === 'Plan view' && answer?.reachable && answer.changes.length === 0) withoutPlanSearch.add(timings);
    cancellation.cancel();
  }
  server.kill();
  return timings;
}

async function timeWhy(instances: number): Promise<Timings> {
  const { url, close } = await serveNight('3.3.2', busyDay(instances));
  const { why } = await race({ why: dagcap(emptyFolder(), ['why', url, '--now', '2026-06-16T00:00:00Z']) }, 1);
  close();
  return { why: why.seconds };
}

/** Absent where the larger time is too short to notice. */
function growthOf(column: string, one: Timings, ten: Timings): number | undefined {
  const ratio = Math.abs(ten[column] / one[column]);
  return Math.abs(ten[column]) > unnoticedSeconds && !Number.isNaN(ratio) ? ratio : undefined;
}

const searchesOnlyWhenLarger = (column: string, one: Timings, ten: Timings) =>
  ['plan', 'Plan view'].includes(column) && withoutPlanSearch.has(one) && !withoutPlanSearch.has(ten);

const growsTooFast = ([one, ten]: readonly Timings[]) =>
  ten !== undefined &&
  Object.keys(ten).some(
    (column) => growthOf(column, one, ten) > maxGrowth && !searchesOnlyWhenLarger(column, one, ten),
  );

/** One pause of the garbage collector can double a short time, so a steep shape is timed again, at both scales. */
async function timeProject(scales: readonly (() => string)[], rounds: number) {
  const best = { commands: [] as Timings[], requests: [] as Timings[] };
  const keepBest = (all: Timings[], scale: number, timings: Timings) => {
    const kept = (all[scale] ??= timings);
    for (const [name, seconds] of Object.entries(timings))
      if (Math.abs(seconds) < Math.abs(kept[name])) kept[name] = seconds;
  };
  for (let round = 0; round === 0 || (round < rounds && Object.values(best).some(growsTooFast)); round++) {
    for (const [scale, make] of scales.entries()) {
      const folder = make();
      const { dag, timings } = await timeCommands(folder);
      keepBest(best.commands, scale, timings);
      keepBest(best.requests, scale, await timeRequests(folder, dag));
    }
  }
  return best;
}

const cell = (seconds: number | undefined) => {
  if (seconds === undefined) return '';
  if (seconds === Infinity) return `over ${timeoutSeconds} s`;
  return seconds < 0 ? `refused in ${duration(-seconds)}` : duration(seconds);
};

/** Folders named `NAME-1` and `NAME-10` are one shape at two scales. Without any such pair, shapes are generated. */
export async function measureEverything(folders: readonly string[], rounds: number) {
  const given = [...groupBy(folders.toSorted(), (folder) => path.basename(folder).replace(/-10?$/, ''))];
  const projects = given.map(([name, scales]) => [name, scales.map((folder) => () => copyOf(folder))] as const);
  if (!given.some(([, scales]) => scales.length > 1))
    for (const [name, make] of Object.entries(generatedShapes)) projects.push([name, [() => make(1), () => make(10)]]);

  const late: string[] = [];
  const growths: { where: string; ratio: number }[] = [];
  const tables = {
    commands: [],
    requests: [],
    history: [['5,000 to 50,000 instances', await timeWhy(5000), await timeWhy(50_000)]],
  };
  for (const [name, scales] of projects) {
    process.stderr.write(`${name}\n`);
    const timings = await timeProject(scales, rounds).catch((error) => reportFailure(name, error));
    if (!timings) continue;
    tables.commands.push([name, ...timings.commands]);
    tables.requests.push([name, ...timings.requests]);
  }

  console.log('\nFor a shape, a cell has the time at the larger scale, and how many times the smaller one’s that is.');
  for (const table of Object.values(tables)) {
    const columns = [...new Set(table.flatMap(([, timings]) => Object.keys(timings)))];
    heading('Project', ...columns);
    for (const [name, one, ten] of table) {
      const compare = (column: string) => {
        const ratio = growthOf(column, one, ten);
        if (one[column] === Infinity || ten[column] === Infinity) {
          late.push(`${column} in ${name}`);
          return `${cell(ten[column])} (${cell(one[column])} at scale 1)`;
        }
        if (ratio === undefined) return cell(ten[column]);
        const remark = searchesOnlyWhenLarger(column, one, ten) ? ', where scale 1 needs no search' : '';
        growths.push({ where: `${column} in ${name}${remark}`, ratio });
        return `${cell(ten[column])} (${ratio > maxGrowth ? `**${times(ratio)}**` : times(ratio)})`;
      };
      row(name, ...columns.map((column) => (ten ? compare(column) : cell(one[column]))));
    }
  }
  heading('Steepest for ten times the input', 'Growth', `At most ${maxGrowth}×`);
  const steepest = growths.sort((a, b) => b.ratio - a.ratio).filter(({ ratio }, rank) => rank < 3 || ratio > maxGrowth);
  for (const { where, ratio } of steepest) row(where, times(ratio), verdict(ratio <= maxGrowth));
  for (const where of late) row(where, `Stopped after ${timeoutSeconds} s`, '**not known**');
}
