import { getOrInsert, uniqueBy } from '../../base/collections';
import { code, count } from '../../base/text';
import { day } from '../../base/time';
import { backfillMaxActiveRuns } from '../../facts/backfill';
import { withBackfillExecutor, type MultiDagWorkload } from '../../limits';
import type { Dag } from '../../model/dag';
import { buildDagGraph, type DagGraph } from '../../model/dag-graph';
import type { Environment } from '../../model/environment';
import { isPausedOnServer } from '../../model/past-runs';
import { findBackfillRuns, type ScheduledRun } from '../../schedule';
import type { SimulatedBackfill, SimulationCheckpoint, SimulationHistory } from '../../simulation';
import { UsageError } from '../api';
import type { BackfillBesideOtherDags, UnfollowedDagLink } from './api';
import { requireCountedRuns } from './backfill';
import { planPeriodSchedule, type PeriodSchedule } from './period-schedule';
import { expectedExternalStarts } from './pulled-timing';
import { describeLinkIncident, isSubDagLink, SimulatedLinkPlanner } from './simulated-links';
import { defaultTaskDurationSeconds, SimulationSetup, type SimulationOptions } from './simulation-setup';

export interface PeriodSimulationRequest extends SimulationOptions {
  readonly start: number;
  readonly end: number;
  readonly backfill?: BackfillBesideOtherDags & { readonly startsAt: number };
  /** For simulations from the same `start` to share. */
  readonly plannedSchedules?: Map<Dag, PeriodSchedule | undefined>;
  /** A simulation that differs only in the sizes of its limits. If those cannot matter, it is not played again. */
  readonly withOtherSizes?: SimulatedPeriod;
  readonly checkpointFor?: (setup: SimulationSetup) => SimulationCheckpoint;
}

export interface SimulatedPeriod {
  /** Its DAGs include those that run only on the day before or after. */
  readonly setup: SimulationSetup;
  readonly history: SimulationHistory;
  readonly graph: DagGraph;
  /** The DAGs that have a run in the period. */
  readonly playing: readonly Dag[];
  readonly openEnds: readonly UnfollowedDagLink[];
  /** After this time no scheduled run competes with the work that is left. */
  readonly scheduleUntil: number;
}

/**
 * Plays all the DAGs of one environment, with the links between them. The day before is played first, so that its work
 * carries over, and the day after competes with whatever is unfinished at the end.
 */
export function simulatePeriod(
  dags: readonly Dag[],
  environment: Environment,
  {
    start,
    end,
    backfill,
    plannedSchedules = new Map(),
    checkpointFor,
    withOtherSizes,
    ...options
  }: PeriodSimulationRequest,
): SimulatedPeriod {
  const [dayBefore, scheduleUntil] = [start - day, end + day];
  const graph = buildDagGraph(dags);
  // A paused DAG's backfill would never start, so whoever asks about one means to unpause it.
  const paused = new Set(dags.filter((dag) => dag.id !== backfill?.dagId && isPausedOnServer(environment, dag)));
  // The scheduler ignores a SubDAG's own schedule.
  const schedules = new Map(
    dags
      .filter((dag) => !paused.has(dag) && !graph.nodes.get(dag)?.triggeredBy.some(isSubDagLink))
      .map((dag) => [
        dag,
        getOrInsert(plannedSchedules, dag, () => planPeriodSchedule(dag, environment, dayBefore, start)),
      ]),
  );
  const backfilled = backfill && planBackfill(dags, environment, backfill, options.maxInstances);
  const externalStarts = (dag: Dag): number[] =>
    expectedExternalStarts(dag, graph, environment, dayBefore, scheduleUntil);
  const hasScheduledWork = (dag: Dag): boolean =>
    ((schedules.get(dag)?.first?.runAt ?? Infinity) < scheduleUntil || externalStarts(dag).length > 0) &&
    dag.tasks.some(({ takesSlot }) => takesSlot);
  const planner = new SimulatedLinkPlanner(graph, environment, schedules, dayBefore, paused);
  const reached = planner.findLinkedDags(dags.filter((dag) => dag === backfilled?.dag || hasScheduledWork(dag)));
  const members = dags.filter((dag) => reached.has(dag));
  const setup = new SimulationSetup(
    members,
    environment,
    { defaultDuration: defaultTaskDurationSeconds, ...options },
    (dag, task) => planner.waitsForSimulatedDag(dag, task),
  );

  const links = planner.buildTaskLinks(setup);
  const inputs = members.map((dag, member) => ({
    nextRun: schedules.get(dag)?.nextRun ?? ((): undefined => undefined),
    condition: paused.has(dag) ? undefined : graph.nodes.get(dag)?.condition,
    externalStarts: externalStarts(dag),
    links: links[member],
    backfill: dag === backfilled?.dag ? backfilled : undefined,
  }));
  const fleet =
    backfilled && backfilled.activeRuns === undefined
      ? withBackfillExecutor(setup.fleet, members.indexOf(backfilled.dag))
      : setup.fleet;
  const history =
    withOtherSizes && holdsNothingBack(fleet, withOtherSizes)
      ? withOtherSizes.history
      : setup.simulate(fleet, inputs, dayBefore, { start, end, scheduleUntil }, checkpointFor?.(setup));

  const withRuns = new Set(history.runs.map(({ member }) => member));
  const playing = members.filter((_, member) => withRuns.has(member));
  const openEnds = [
    ...history.incidents.map((incident) => describeLinkIncident(setup, incident)),
    ...playing.flatMap((dag) => planner.listUnfollowedLinks(dag)),
  ];
  return {
    setup,
    history,
    graph,
    playing,
    scheduleUntil,
    openEnds: uniqueBy(openEnds, ({ dag, reason }) => `${dag} ${reason}`),
  };
}

/** Whether these caps have room for all that ran at once in a simulation in which no task waited for one. */
function holdsNothingBack(
  { caps }: MultiDagWorkload,
  { setup, history: { sufficientSizes } }: SimulatedPeriod,
): boolean {
  if (sufficientSizes?.length !== caps.length) return false;
  return caps.every(({ size, costs }, index) => {
    // What a task costs can depend on the size, as when it may need its whole pool.
    const earlier = setup.fleet.caps[index]?.costs;
    return (
      size >= (sufficientSizes[index] ?? Infinity) && [...costs].every(([node, cost]) => earlier?.get(node) === cost)
    );
  });
}

function planBackfill(
  dags: readonly Dag[],
  environment: Environment,
  { dagId, from, to, maxActiveRuns, startsAt }: NonNullable<PeriodSimulationRequest['backfill']>,
  maxRuns: number,
): SimulatedBackfill & { dag: Dag } {
  const dag = dags.find(({ id }) => id === dagId);
  if (!dag) throw new UsageError(`None of the simulated DAGs has the id ${code(dagId)}.`);
  const due = requireCountedRuns(dag, findBackfillRuns(dag, environment, { from, to }, startsAt));
  if (due.count > maxRuns)
    throw new UsageError(
      `A backfill of ${count(due.count, 'run')} is too much to simulate beside the other DAGs. Choose fewer dates.`,
    );
  const runs: ScheduledRun[] = [];
  while (runs.length < due.count) {
    const run = due.nextRun(runs.at(-1), startsAt);
    if (!run) break;
    runs.push(run);
  }
  return { dag, startsAt, runs, activeRuns: backfillMaxActiveRuns(environment.version, maxActiveRuns) };
}
