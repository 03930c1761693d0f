import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Command } from 'commander';
import { count, type DagView } from '../../../engine/src/features';
import { installedFilePath } from '../installation';
import { defaultPanelMaxWait, missesDeadline, renderPageHtml, type HtmlReportData, reportDataElementId } from '../page';
import { relativePath, toEnginePath } from '../paths';
import { buildProjectOverview, catchUsageErrorAsRefusal, parseViewDate } from '../views';
import { parseCountFlag, parseSecondsFlag, type SessionFlags, addSessionFlags } from './flags';
import { resolveCliPaths, formatDisplayPath } from './user-paths';
import { requireSingleScope, openCliSession } from './session';
import { printLines, printVerbatim, printToStderr, runStepsWithProgress, escapeCiCommands } from './terminal';
import { addHistoryFlags, explainServerHistory, type HistoryFlags, withoutWaits } from './why';
import { writeFileAtomically } from './write-text';

interface ReportFlags extends SessionFlags, HistoryFlags {
  readonly why?: string;
  readonly format: 'html' | 'json';
  readonly output?: string;
  readonly runs: number;
  readonly duration?: number;
}

export function addReportCommand(program: Command): void {
  const command = program
    .command('report')
    .description('write every DAG’s limits, graph and timeline to one HTML file')
    .argument('[paths...]', 'DAG files or folders (default: the current folder)')
    .option('-o, --output <file>', 'where to write it; - for standard output (default: dagcap-report.html)')
    .option('--runs <count>', 'how many runs of each DAG are due at the same time', parseCountFlag, 1)
    .option('--duration <seconds>', 'how long a task runs when its duration is not known', parseSecondsFlag)
    .option('--why <url>', 'also draw what really happened on this Airflow, as dagcap why finds it');
  addSessionFlags(addHistoryFlags(command), ['html', 'json']).action(runReportCommand);
}

async function runReportCommand(
  typed: readonly string[],
  { format, output, runs, duration, why, ...flags }: ReportFlags,
): Promise<void> {
  const session = await openCliSession(resolveCliPaths(typed), flags);
  const scope = requireSingleScope(session);
  const { project, paths } = scope;
  const history = why === undefined ? undefined : withoutWaits(await explainServerHistory(why, project, flags));
  project.refreshContention();
  const overview = buildProjectOverview(scope);
  const views: DagView[] = [];
  const steps = overview.dags.map(
    ({ id, at }) =>
      () =>
        views.push(project.dagView({ paths: [at.file], dagId: id, runs, duration })),
  );
  runStepsWithProgress('Simulating DAGs:', steps);
  const week = catchUsageErrorAsRefusal(() => project.weekView({ paths, duration }));
  const period = { paths, duration, date: 'worstDate' in week ? parseViewDate(week.worstDate) : undefined };
  const day = catchUsageErrorAsRefusal(() => project.dayView({ ...period, namesEveryDag: format === 'json' }));
  const hasProblem = 'problem' in day && day.problem !== undefined;
  // With no wait given, the plan is for the deadlines.
  const maxWait = hasProblem && missesDeadline(day) ? undefined : defaultPanelMaxWait;
  const data: HtmlReportData = {
    project: { ...overview, root: '.' },
    views,
    history,
    trialValues: flags.set,
    week,
    day,
    plan: hasProblem ? catchUsageErrorAsRefusal(() => project.planDeployment({ ...period, maxWait })) : undefined,
  };
  // A report is passed around, so it holds no path of this machine.
  const json = JSON.stringify(data, (key, value: unknown) =>
    key === 'file' ? relativePath(project.root, String(value)) : value,
  );

  const text = format === 'html' ? renderReportHtml(json) : json;
  const target = output ?? (format === 'html' ? 'dagcap-report.html' : '-');
  if (target === '-') {
    // The page's scripts are checked by their hash, so not a character may change.
    (format === 'html' ? printVerbatim : printLines)([text]);
    return;
  }
  const file = toEnginePath(path.resolve(target));
  writeFileAtomically(file, text);
  printToStderr(`Wrote ${count(views.length, 'DAG')} to ${formatDisplayPath(file)}.`);
}

function renderReportHtml(json: string): string {
  const [script, style] = [
    readFileSync(installedFilePath('page.js'), 'utf8'),
    readFileSync(installedFilePath('page.css'), 'utf8'),
  ];
  const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const body = [
    '<noscript>This report draws its charts with JavaScript. It loads nothing from the network.</noscript>',
    `<script type="application/json" id="${reportDataElementId}">${escapeCiCommands(json.replaceAll('<', '\\u003c'))}</script>`,
    `<script>${script}</script>`,
  ];
  return renderPageHtml({ script: hashOf(script), style: hashOf(style) }, `<style>${style}</style>`, body.join('\n'));
}
