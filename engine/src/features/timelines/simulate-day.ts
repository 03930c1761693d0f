import { groupBy } from '../../base/collections';
import { formatSimulatedTime } from '../../base/durations';
import { code, count } from '../../base/text';
import { day, minute, second } from '../../base/time';
import type { AirflowVersion } from '../../base/version';
import type { Deployment } from '../../deployment';
import type { Dag } from '../../model/dag';
import type { Environment } from '../../model/environment';
import { isPausedOnServer } from '../../model/past-runs';
import { formatLimitName } from '../../rules';
import type { SimulationHistory } from '../../simulation';
import type { AnalysedDag } from '../../workspace/answers/analysed-dags';
import { listDagsUnderPaths, throwIfOptionsInvalid } from '../dag-lookup';
import { formatRoundedDuration, formatTruncatedList } from '../../wording/amounts';
import { describeAssumptionsOfDags } from '../../wording/assumptions';
import { summariseEnvironment } from '../../wording/environment';
import { plainLocationFormatter } from '../../wording/location-formatter';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import type { DagsLeftOutOfDay, DaySimulationResult, DaySimulationRequest, UnfollowedDagLink } from './api';
import { describeSimulationAssumptions } from './assumptions';
import { describeBackfillRunLimit } from './backfill';
import { findSharedLimitContention } from './contention';
import { describeDagsInDoubt, groupIdleDagsByReason, toLeftOutDagGroup } from './idle-dags';
import { describeExternalStarts, findUsualStarts } from './pulled-timing';
import { computeTaskLoadOverTime } from './task-load';
import { simulatePeriod, type SimulatedPeriod } from './simulate-period';
import { simulationEndTime, maxSimulatedInstances, type SimulationSetup } from './simulation-setup';
import { describeStuckRun } from './timeline';
import { describeDagUncertainties, findDagUncertainties, scheduleDiffersByWorld } from './uncertain-dags';

const maxScheduleSpikes = 5;
export const loadStepLength = 5 * minute;
/** The rest are counted in the assumptions, and listed in `openEnds`. */
const maxDescribedOpenEnds = 5;

export interface DagsToSimulate {
  readonly deployment: Deployment;
  readonly environment: Environment;
  /** One variant of each DAG that the release imports. */
  readonly dags: readonly Dag[];
  /** Every DAG under the paths, and those of them that belong to the deployment. */
  readonly all: readonly AnalysedDag[];
  readonly own: readonly AnalysedDag[];
}

/** Picks the deployment with the most DAGs. `alter` tries a change to each DAG. */
export function selectDagsToSimulate(
  workspace: AnalysisWorkspace,
  paths?: readonly string[],
  alter = (dag: AnalysedDag): AnalysedDag => dag,
): DagsToSimulate {
  const { environments } = workspace;
  const all = listDagsUnderPaths(workspace, paths).map(alter);
  const [deployment = environments.active(), own = []] =
    largestGroup(groupBy(all, ({ source }) => environments.active(source.file))) ?? [];
  const { environment = environments.forDeployment(deployment)[0], dags } = pickReleaseAndDags(own);
  if (!environment) throw new Error('A deployment has a candidate release.');
  return { deployment, environment, dags, all, own };
}

/** The whole days that a request asks for, before anything is read from them. */
export function playDays(
  workspace: AnalysisWorkspace,
  request: DaySimulationRequest,
  selection: DagsToSimulate,
): { period: SimulatedPeriod; midnight: number; days: number } {
  const { sources, userOptions } = workspace;
  throwIfOptionsInvalid(workspace);
  const now = userOptions.get('now');
  const { duration, date = now, days = 1, backfill } = request;
  const midnight = Math.floor(date / day) * day;
  const lastMidnight = midnight + days * day;
  const period = simulatePeriod(selection.dags, selection.environment, {
    start: midnight,
    end: lastMidnight,
    backfill: backfill && {
      ...backfill,
      startsAt: backfill.startsAt ?? (midnight <= now && now < lastMidnight ? now : midnight),
    },
    duration,
    maxInstances: maxSimulatedInstances.command,
    isCancelled: sources.host.isCancelled,
  });
  return { period, midnight, days };
}

/**
 * `selection` stands in for the project's own DAGs, to try a change to them. A caller that needs the
 * simulation itself too passes it in.
 */
export function simulateDay(
  workspace: AnalysisWorkspace,
  request: DaySimulationRequest,
  selection = selectDagsToSimulate(workspace, request.paths),
  { period, midnight, days } = playDays(workspace, request, selection),
): DaySimulationResult {
  const [{ sources }, { environment }] = [workspace, selection];
  const { setup, history, playing: dags, openEnds } = period;

  const basis = describePeriodBasis(workspace, selection, period, { ...request, date: midnight, days });
  const caveat = describeDagsInDoubt(basis.leftOut);
  const { load, busiest } = computeTaskLoadOverTime(
    history.tasks.instances(),
    environment,
    midnight,
    days * day,
    loadStepLength,
  );
  const busiestAt = formatSimulatedTime(Math.max(0, (busiest?.from ?? midnight) - midnight) / second, basis);
  const contention = findSharedLimitContention(sources, setup, history, midnight);
  const end = simulationEndTime(history, midnight);
  const toSeconds = (time: number | undefined): number | null =>
    time === undefined ? null : (time - midnight) / second;
  const dagRuns = history.runs
    .map(({ member, kind, runAt, start, end: finish }) => ({
      dag: setup.dags[member]?.id ?? '',
      kind,
      due: (runAt - midnight) / second,
      start: toSeconds(start),
      end: toSeconds(finish),
    }))
    .sort((a, b) => a.due - b.due);
  const startedFromOutside = new Set(
    dags.filter((dag) => findUsualStarts(dag, period.graph, environment).length > 0).map(({ id }) => id),
  );
  const isPartial = caveat !== '' || openEnds.length > 0;
  return {
    ...basis,
    headline: busiest
      ? `${count(dags.length, 'DAG')} ${dags.length === 1 ? 'runs' : 'run'} up to ${count(busiest.level, 'task')} at once, first ` +
        `${busiestAt.includes(' ') ? 'on' : 'at'} ${busiestAt} UTC. ${describeContention(contention, setup, isPartial)}${caveat}`
      : `No ${caveat ? 'known' : 'scheduled'} run falls ${formatSimulatedDays(days)}.${caveat}`,
    dags: dags.length,
    runs: history.runs.length,
    peak: busiest?.level ?? 0,
    seconds: toSeconds(end),
    ceilings: limitsSharedByAllTasks(setup),
    load,
    rushes: findScheduleSpikes(setup.dags, history, midnight),
    contention,
    dagRuns,
    startedByOtherDags: summariseRunsStartedByOtherDags(dagRuns.filter(({ dag }) => !startedFromOutside.has(dag))),
    hasKnownDurations: setup.timed > 0,
    openEnds,
  };
}

/** What a simulated period covers and rests on. `date` is its first midnight. */
export function describePeriodBasis(
  workspace: AnalysisWorkspace,
  selection: DagsToSimulate,
  period: SimulatedPeriod,
  { date: midnight, days, duration, backfill }: DaySimulationRequest & { readonly date: number; readonly days: number },
): Pick<DaySimulationResult, 'environment' | 'date' | 'days' | 'leftOut' | 'assumptions'> {
  const { deployment, environment } = selection;
  const { setup, history, playing: dags, openEnds } = period;
  const withOtherSchedule = new Set(selection.own.filter(scheduleDiffersByWorld).flatMap(dagInEachWorld));
  const leftOutAsPaused = selection.dags.some((dag) => isPausedOnServer(environment, dag));
  const end = simulationEndTime(history, midnight);
  return {
    environment: summariseEnvironment(workspace, deployment, plainLocationFormatter(workspace.sources), [
      environment.version,
    ]),
    date: new Date(midnight).toISOString().slice(0, 'YYYY-MM-DD'.length),
    days,
    leftOut: [
      ...groupIdleDagsByReason(period, withOtherSchedule, formatSimulatedDays(days)),
      ...groupUnloadedDags(selection),
    ],
    assumptions: [
      ...(end === undefined ? [describeUnfinishedRun(period)] : []),
      ...(backfill ? [describeBackfillRunLimit(environment.version, backfill.maxActiveRuns)] : []),
      ...describeOpenEnds(openEnds),
      ...describeAssumptionsOfDags(dags),
      ...describeExternalStarts(dags, period.graph, environment),
      ...describeDagUncertainties(dags, findDagUncertainties(selection.own, dags, environment, midnight)),
      ...(dags.length > 0
        ? [
            ...describeSimulationAssumptions(setup, history, duration !== undefined),
            `Every DAG ${leftOutAsPaused ? 'that is played ' : ''}is unpaused and has no runs to catch up. Work carries over from the day before; earlier runs are taken to have succeeded.`,
          ]
        : []),
      ...(end !== undefined && end > period.scheduleUntil
        ? ['Some runs go on for more than a day longer. Later runs are not simulated, and may delay them further.']
        : []),
    ],
  };
}

function formatSimulatedDays(days: number): string {
  return days === 1 ? 'on this day' : 'on these days';
}

function groupUnloadedDags({ deployment, environment, dags, all, own }: DagsToSimulate): DagsLeftOutOfDay[] {
  const [imported, governed] = [new Set(dags), new Set(own)];
  const idsOf = (some: readonly AnalysedDag[]): string[] => some.map(({ variants }) => variants[0].deployed.dag.id);
  return [
    ...toLeftOutDagGroup(
      idsOf(own.filter((each) => !dagInEachWorld(each).some((dag) => imported.has(dag)))),
      `that Airflow ${environment.version} does not import.`,
      false,
    ),
    ...toLeftOutDagGroup(
      idsOf(all.filter((each) => !governed.has(each))),
      `of other deployments than ${code(deployment.name)}.`,
      false,
    ),
  ];
}

function describeUnfinishedRun({ setup, history }: SimulatedPeriod): string {
  if (history.stuck.length > 0) return describeStuckRun(setup, history);
  const unfinished = history.runs.filter(({ end }) => end === undefined);
  const { member = 0 } = unfinished.find(({ start }) => start === undefined) ?? unfinished[0] ?? {};
  return `A run of ${code(setup.dags[member]?.id ?? '')} never finishes: it waits for a run that never ends.`;
}

/** DAGs with the same open end share a sentence. */
function describeOpenEnds(openEnds: readonly UnfollowedDagLink[]): string[] {
  const groups = [...groupBy(openEnds, ({ reason }) => reason)];
  const formatDags = (ends: readonly UnfollowedDagLink[]): string =>
    formatTruncatedList([...new Set(ends.map(({ dag }) => code(dag)))], 'DAG');
  const rest = groups.slice(maxDescribedOpenEnds).flatMap(([, ends]) => ends);
  return [
    ...groups.slice(0, maxDescribedOpenEnds).map(([reason, ends]) => `In ${formatDags(ends)}: ${reason}`),
    ...(rest.length > 0
      ? [
          `${count(rest.length, 'more link')} in ${formatDags(rest)} may not work as simulated. ${code('dagcap simulate --format json')} lists all under ${code('openEnds')}.`,
        ]
      : []),
  ];
}

function dagInEachWorld({ variants }: AnalysedDag): Dag[] {
  return variants.map(({ deployed }) => deployed.dag);
}

function largestGroup<K, V extends readonly unknown[]>(groups: ReadonlyMap<K, V>): [K, V] | undefined {
  return [...groups].sort(([, a], [, b]) => b.length - a.length)[0];
}

/** Picks the candidate Airflow release that imports the most DAGs, and each DAG's variant with the most tasks. */
function pickReleaseAndDags(dags: readonly AnalysedDag[]): { environment?: Environment; dags: Dag[] } {
  const analyses = dags.flatMap(({ variants }) => {
    const imported = variants
      .filter(({ analysis }) => analysis.world.faults.length === 0)
      .map(({ deployed }) => deployed);
    const byRelease = groupBy(imported, ({ environment }): AirflowVersion => environment.version);
    return [...byRelease.values()].map((some) =>
      some.reduce((a, b) => (b.dag.tasks.length > a.dag.tasks.length ? b : a)),
    );
  });
  const [, chosen = []] = largestGroup(groupBy(analyses, ({ environment }) => environment.version)) ?? [];
  return { environment: chosen[0]?.environment, dags: chosen.map(({ dag }) => dag) };
}

function describeContention(
  contention: DaySimulationResult['contention'],
  { timed, fallback = 0 }: SimulationSetup,
  isPartial: boolean,
): string {
  const [worst] = contention;
  const given = timed === 0 ? ` if each task takes ${formatRoundedDuration(fallback)}` : '';
  if (!worst) return `${isPartial ? 'None of these' : 'No DAG'} waits for another${given}.`;
  const dags = new Set(contention.map(({ dag }) => dag)).size;
  const limits = formatTruncatedList([...new Set(contention.map(({ label }) => label))], 'limit');
  return `${count(dags, 'DAG')} ${dags === 1 ? 'waits' : 'wait'} for others on ${limits}, up to ${formatRoundedDuration(worst.longest)}${given}.`;
}

function limitsSharedByAllTasks({ fleet, environment }: SimulationSetup): DaySimulationResult['ceilings'] {
  const everyTask = fleet.caps.find(({ limit }) => limit === 'parallelism');
  const common = fleet.caps.filter(
    ({ per, size, costs }) => per === 'all' && size < Infinity && costs.size >= (everyTask?.costs.size ?? 0),
  );
  const lowest = common.reduce((least, cap) => (cap.size < (least?.size ?? Infinity) ? cap : least), everyTask);
  return common
    .filter((cap) => cap === everyTask || cap === lowest)
    .map(({ limit, size }) => ({ label: formatLimitName(limit, environment), size }));
}

function findScheduleSpikes(
  dags: readonly Dag[],
  { runs }: SimulationHistory,
  midnight: number,
): DaySimulationResult['rushes'] {
  const scheduled = runs.filter(({ kind, runAt }) => kind === 'scheduled' && runAt >= midnight);
  const rushes = [...groupBy(scheduled, ({ runAt }) => Math.floor((runAt - midnight) / minute))]
    .map(([minutes, due]) => ({
      at: minutes * 60,
      dags: [...new Set(due.map(({ member }) => dags[member]?.id ?? ''))],
    }))
    .filter((rush) => rush.dags.length > 1)
    .sort((a, b) => b.dags.length - a.dags.length || a.at - b.at);
  // A daily rush is listed once, so that it does not crowd out a weekly or monthly one.
  return [...groupBy(rushes, (rush) => `${rush.at % (day / second)} ${rush.dags.toSorted().join()}`).values()]
    .slice(0, maxScheduleSpikes)
    .map((alike) => ({ ...alike[0], days: alike.length }));
}

function summariseRunsStartedByOtherDags(
  dagRuns: DaySimulationResult['dagRuns'],
): DaySimulationResult['startedByOtherDags'] {
  const started = dagRuns.flatMap(({ dag, kind, due }) =>
    due >= 0 && (kind === 'asset' || kind === 'triggered') ? [{ dag, kind, first: due }] : [],
  );
  return [...groupBy(started, ({ dag, kind }) => `${kind} ${dag}`).values()]
    .map((runs) => ({ ...runs[0], runs: runs.length }))
    .sort((a, b) => b.runs - a.runs);
}
