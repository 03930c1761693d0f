import { groupBy } from '../../base/collections';
import { formatWavesOrDuration } from '../../base/durations';
import { code, count, formatNumber, escapeControlCharacters, andMoreSuffix } from '../../base/text';
import { second } from '../../base/time';
import { formatLimitName } from '../../rules';
import {
  concurrencyOverTime,
  highestConcurrencyStep,
  peakRunningTasks,
  type SimulationHistory,
  type TaskInstanceRecord,
} from '../../simulation';
import { formatRoundedDuration } from '../../wording/amounts';
import type { SourceFileStore } from '../../workspace/sources';
import type { TaskInstanceTiming, SimulatedTimeline, TimelineRow, TimingWithWaits } from './api';
import { describeSimulationAssumptions } from './assumptions';
import { simulationEndTime, type SimulationSetup } from './simulation-setup';
import { summariseWaitsByLimit } from './wait-tally';

/** Converts the simulation history of a single DAG into the timeline that is displayed. */
export function buildTimeline(
  sources: SourceFileStore,
  setup: SimulationSetup,
  history: SimulationHistory,
  start: number,
  isAsked: boolean,
): SimulatedTimeline {
  const end = simulationEndTime(history, start);
  const length = end === undefined ? null : (end - start) / second;
  const [taskInstances, { runs }] = [[...history.tasks.instances()], history];
  const peak = peakRunningTasks(taskInstances);
  const subject = count(taskInstances.length, 'task') + (runs.length > 1 ? ` in ${count(runs.length, 'run')}` : '');
  const pace = peak > 1 ? `, at most ${formatNumber(peak)} at once` : taskInstances.length > 1 ? ', one at a time' : '';
  const slotless = highestConcurrencyStep(concurrencyOverTime(taskInstances.filter(({ holdsSlot }) => !holdsSlot)));
  const besides = slotless
    ? ` That leaves out the ${count(slotless.level, 'task')} that ${slotless.level === 1 ? 'waits' : 'wait together'} deferred or in ${code('reschedule')} mode, taking a slot only for moments.`
    : '';
  return {
    headline:
      length === null
        ? describeStuckRun(setup, history)
        : `${subject} ${taskInstances.length === 1 ? 'takes' : 'take'} ${formatSecondsOrWaves(length, setup.unit)}${pace}.${pace && besides}`,
    unit: setup.unit,
    length,
    peak,
    rows: buildTimelineRows(sources, setup, taskInstances, start),
    causes: summariseWaitsByLimit(taskInstances, setup.environment),
    assumptions: describeSimulationAssumptions(setup, history, isAsked),
  };
}

export function formatSecondsOrWaves(length: number, unit: SimulatedTimeline['unit']): string {
  return formatWavesOrDuration(length, unit, formatRoundedDuration);
}

export function describeStuckRun(setup: SimulationSetup, { stuck: [first] }: SimulationHistory): string {
  if (!first) return '';
  const task = code(setup.tasksOf(first.member)[first.node]?.id ?? '');
  const run = setup.dags.length > 1 ? `A run of ${code(setup.dags[first.member]?.id ?? '')}` : 'The run';
  return `${run} never finishes: ${formatLimitName(first.limit, setup.environment)} never has enough free slots for ${task}.`;
}

export function listTaskInstanceTimings(
  setup: SimulationSetup,
  stints: readonly TaskInstanceRecord[],
  start: number,
): TaskInstanceTiming[] {
  return stints.map((stint) => {
    const { member, node, run, mapIndex } = stint;
    return { task: setup.tasksOf(member)[node]?.id ?? '', run, mapIndex, ...toRelativeTiming(stint, start) };
  });
}

function toRelativeTiming({ start, end, waits }: TaskInstanceRecord, origin: number): TimingWithWaits {
  return {
    start: (start - origin) / second,
    end: (end - origin) / second,
    waits: waits.map(({ limit, length }) => ({ limit, length: length / second })),
  };
}

function buildTimelineRows(
  sources: SourceFileStore,
  setup: SimulationSetup,
  stints: readonly TaskInstanceRecord[],
  origin: number,
): TimelineRow[] {
  const keyOf = ({ run, start, end, waits, holdsSlot }: TaskInstanceRecord): string =>
    `${run} ${start} ${end} ${holdsSlot} ${waits.map(({ limit, length }) => `${length} ${limit}`).join()}`;
  return [...groupBy(stints, keyOf).values()].map(([first, ...others]) => {
    const tasks = [...new Set([first, ...others].map(({ node }) => node))]
      .flatMap((node) => setup.tasksOf(0)[node] ?? [])
      .map(({ id, site }) => ({ id, at: sources.locate(site.nameAt) }));
    const [task] = tasks;
    const name = escapeControlCharacters(task?.id ?? '') + (first.mapIndex < 0 ? '' : `[${first.mapIndex}]`);
    return {
      label: name + andMoreSuffix(others.length),
      run: first.run,
      instances: others.length + 1,
      at: task?.at,
      ...(tasks.length > 1 && { tasks }),
      ...(!first.holdsSlot && { releasesSlot: true }),
      ...toRelativeTiming(first, origin),
    };
  });
}
