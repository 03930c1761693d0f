import { factValue, mapFact } from '../../base/fact';
import { code, count, formatNumber } from '../../base/text';
import { second } from '../../base/time';
import { backfillMaxActiveRuns } from '../../facts/backfill';
import { isScheduleAssumption } from '../../model/dag';
import type { DagInEnvironment } from '../../model/limit-setting';
import { findBackfillRuns, runsDueOnUnpause, timetableOfDag, nextRunFinderForDag } from '../../schedule';
import { solveAcrossWorlds } from '../../workspace/answers/peak-answer';
import { UsageError } from '../api';
import { requireSingleDag } from '../dag-lookup';
import { formatRoundedDuration } from '../../wording/amounts';
import { describeAssumptions } from '../../wording/assumptions';
import { summariseFileEnvironment } from '../../wording/environment';
import { formatPeakHeadline } from '../../wording/headline';
import { plainLocationFormatter, type LocationFormatter } from '../../wording/location-formatter';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import type { SimulationScenario, DagSimulationResult, SimulationRequest } from './api';
import { describeSimulatedWorld } from './assumptions';
import { describeBackfillRunLimit, requireCountedRuns } from './backfill';
import { simulateBacklog, type DagRunBacklog, type BacklogSimulation } from './run-backlog';
import { maxSimulatedInstances, SimulationSetup } from './simulation-setup';
import { formatSecondsOrWaves, listTaskInstanceTimings, buildTimeline } from './timeline';

export function simulateDag(workspace: AnalysisWorkspace, request: SimulationRequest): DagSimulationResult {
  const { sources, userOptions } = workspace;
  const { scenario, duration } = request;
  const formatSpan = plainLocationFormatter(sources);
  const analysed = requireSingleDag(workspace, request);
  const answer = solveAcrossWorlds(analysed, (deployed) => deployed.capacity(1));
  if (answer.faults.length > 0) throw new UsageError(`${formatPeakHeadline(answer, formatSpan)}.`);

  const { dag, environment } = answer.shown;
  const setup = new SimulationSetup([dag], environment, {
    duration,
    maxInstances: maxSimulatedInstances.command,
    ...sources.host,
  });
  const now = userOptions.nowFor(dag);
  const backlog =
    scenario.kind === 'runs' ? undefined : buildRunBacklog(setup, answer.shown, scenario, now, formatSpan);
  const drained = backlog && simulateBacklog(setup, backlog);
  const runs = scenario.kind === 'runs' ? scenario.runs : (backlog?.runs ?? 0);
  const history = drained?.history ?? setup.simulateSimultaneousRuns(runs, now);
  const timeline = buildTimeline(sources, setup, history, now, duration !== undefined);
  const hasDrained = backlog && drained && history.stuck.length === 0;
  return {
    dag: dag.id,
    environment: summariseFileEnvironment(workspace, analysed.source, formatSpan),
    runs,
    ...timeline,
    ...(hasDrained && {
      headline: backlogHeadline(setup, backlog, drained),
      length: drained.length === undefined ? null : drained.length / second,
    }),
    isEstimate: drained?.isExact === false,
    assumptions: [
      ...timeline.assumptions,
      ...describeAssumptions(answer.assumptions, formatSpan),
      ...describeSimulatedWorld(analysed, answer, formatSpan),
      ...(hasDrained ? describeBacklogAssumptions(setup, scenario, backlog, drained) : []),
    ],
    tasks: listTaskInstanceTimings(setup, [...history.tasks.instances()], now),
  };
}

function buildRunBacklog(
  setup: SimulationSetup,
  { dag, environment }: DagInEnvironment,
  scenario: Exclude<SimulationScenario, { kind: 'runs' }>,
  now: number,
  formatSpan: LocationFormatter,
): DagRunBacklog {
  const backfill = scenario.kind === 'backfill' ? findBackfillRuns(dag, environment, scenario, now) : undefined;
  const due = backfill ? mapFact(backfill, (runs) => runs.count) : runsDueOnUnpause(dag, environment, now);
  const runs = requireCountedRuns(
    dag,
    due,
    describeAssumptions(dag.assumptions.filter(isScheduleAssumption), formatSpan),
  );
  if (scenario.kind === 'backfill')
    return { runs, now, backfill: { activeRuns: backfillMaxActiveRuns(environment.version, scenario.maxActiveRuns) } };
  const isPilingUp = runs > 0 && setup.unit === 'seconds' && isTimedWithCatchup({ dag, environment });
  return { runs, now, successor: isPilingUp ? nextRunFinderForDag(dag, environment) : undefined };
}

function isTimedWithCatchup({ dag, environment }: DagInEnvironment): boolean {
  const timetable = timetableOfDag(dag, environment);
  return timetable.kind === 'timed' && factValue(timetable.catchup) === true;
}

function backlogHeadline(
  { unit }: SimulationSetup,
  { runs }: DagRunBacklog,
  { history, isExact, length, pace = 0, period }: BacklogSimulation,
): string {
  if (runs === 0) return 'No run is due.';
  const backlog = `The backlog of ${count(runs, 'run')}`;
  if (length === undefined) {
    const [ends, falls] = [pace, period].map((each) => formatRoundedDuration(each / second));
    return `${backlog} never clears: a run ends every ${ends ?? ''}, and a new one is due every ${falls ?? ''}.`;
  }
  const later = isExact ? history.runs.length - runs : 0;
  const meanwhile =
    later > 0 ? `, with the ${formatNumber(later)} that ${later === 1 ? 'falls' : 'fall'} due meanwhile` : '';
  return `${backlog} clears in ${isExact ? '' : 'about '}${formatSecondsOrWaves(length / second, unit)}${meanwhile}.`;
}

function describeBacklogAssumptions(
  setup: SimulationSetup,
  scenario: SimulationScenario,
  { successor }: DagRunBacklog,
  { isExact, history }: BacklogSimulation,
): string[] {
  const { kind } = scenario;
  const [dag] = setup.dags;
  const isOff = dag && !isTimedWithCatchup({ dag, environment: setup.environment });
  return [
    ...(kind === 'catch-up' ? ['The DAG is unpaused now, and has no earlier runs.'] : []),
    ...(kind === 'catch-up' && isOff
      ? [`${code('catchup')} is off. Add ${code('--set catchup=true')} to simulate it turned on.`]
      : []),
    ...(kind === 'catch-up' && !isOff && !successor && setup.unit === 'waves'
      ? [
          `Runs that fall due meanwhile are left out. Add ${code('--duration SECONDS')} to see whether the DAG keeps up.`,
        ]
      : []),
    ...(kind === 'backfill' ? [describeBackfillRunLimit(setup.environment.version, scenario.maxActiveRuns)] : []),
    ...(isExact ? [] : [`The figure is projected from the pace of the first ${count(history.runs.length, 'run')}.`]),
  ];
}
