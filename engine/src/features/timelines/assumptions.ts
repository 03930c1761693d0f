import { isExact } from '../../base/bounds';
import { code, count, formatList } from '../../base/text';
import { releasesSlotWhileWaiting } from '../../limits';
import type { Dag } from '../../model/dag';
import type { Task } from '../../model/task';
import { formatLimitName } from '../../rules';
import type { SimulationHistory } from '../../simulation';
import type { PeakAnswer } from '../../workspace/answers/peak-answer';
import { gapsFromWorldDifferences } from '../../workspace/answers/world-differences';
import type { AnalysedDag } from '../../workspace/answers/analysed-dags';
import { formatRoundedDuration, formatTruncatedList } from '../../wording/amounts';
import type { LocationFormatter } from '../../wording/location-formatter';
import { describePulledTiming } from './pulled-timing';
import type { SimulationSetup } from './simulation-setup';

/** Sentences on what a simulation assumed or left out. `isAsked` is true when the user supplied the duration. */
export function describeSimulationAssumptions(
  setup: SimulationSetup,
  { hasOverlooked, tasks: log }: SimulationHistory,
  isAsked: boolean,
): string[] {
  const { dags, environment } = setup;
  const isAlone = dags.length === 1;
  const tasksWith = (has: (task: Task, dag: Dag) => boolean): string | undefined => {
    const names = dags.flatMap((dag) => {
      const found = dag.tasks.filter((task) => has(task, dag)).map(({ id }) => id);
      return isAlone ? found : found.slice(0, 1).map(() => dag.id);
    });
    return names.length > 0
      ? (isAlone ? '' : 'tasks of ') + formatTruncatedList(names.map(code), isAlone ? 'task' : 'DAG')
      : undefined;
  };
  const say = (subject: string | undefined, sentence: (subject: string) => string): string[] =>
    subject ? [sentence(subject)] : [];

  const unsized = [...setup.fleet.unknownSizeLimits].map((limit) => formatLimitName(limit, environment));
  const notWaitedOn = new Set(setup.fleet.defaultedLimits);
  // A day's chart always shows `parallelism`, so its default is mentioned even if no task waited for it.
  if (!isAlone) notWaitedOn.delete('parallelism');
  for (const { waits } of log.instances()) {
    for (const { limit } of waits) notWaitedOn.delete(limit);
    if (notWaitedOn.size === 0) break;
  }
  const defaults = [...setup.fleet.defaultedLimits].filter((limit) => !notWaitedOn.has(limit));
  const unread = dags.filter(({ gaps }) =>
    gaps.some(({ affects, modelled }) => !modelled && !['schedule', 'copies', 'size'].includes(affects)),
  );
  return [
    ...describeAssumedDurations(setup, isAsked),
    ...(setup.unit === 'seconds' ? describePulledTiming(dags, environment) : []),
    ...say(
      formatList(defaults.map((limit) => formatLimitName(limit, environment))),
      (limits) => `Airflow's default is assumed for ${limits}.`,
    ),
    ...say(
      tasksWith(({ repeats }) => repeats.some(({ copies }) => !isExact(copies))),
      (tasks) =>
        `The number of instances of ${tasks} is not known, so the smallest possible is used. For a mapped task, add ${code('"DAG_ID.TASK_ID" = LENGTH')} under ${code('[map-lengths]')} in ${code('dagcap.toml')}.`,
    ),
    ...say(
      formatTruncatedList(unsized, 'limit'),
      (limits) => `The size of ${limits} is not known, so it is treated as unlimited.`,
    ),
    ...say(
      formatTruncatedList(
        unread.map(({ id }) => code(id)),
        'DAG',
      ),
      (ids) => `Part of ${ids} could not be read, and is left out.`,
    ),
    ...say(
      tasksWith(({ skips }) => skips?.kind === 'branch'),
      (tasks) => `Branch tasks follow the branch with the most tasks: ${tasks}.`,
    ),
    ...say(
      tasksWith(
        (task, dag) =>
          task.waits !== undefined &&
          !setup.waitsForSimulatedDag(dag, task) &&
          !(releasesSlotWhileWaiting(task) && setup.unit === 'seconds'),
      ),
      (tasks) =>
        `Sensors and other waiting tasks finish within their duration, however late their event really is: ${tasks}.`,
    ),
    ...say(
      tasksWith((task) => releasesSlotWhileWaiting(task) && setup.unit === 'seconds'),
      (tasks) =>
        `Deferred tasks and sensors in ${code('reschedule')} mode need a slot only to start and to end: ${tasks}.`,
    ),
    ...(hasOverlooked
      ? [
          `Some tasks wait although a slot is free, as the scheduler of Airflow ${environment.version} does not look past ` +
            `those that wait ahead of them. That wait is listed under ${code('max_active_tasks')}.`,
        ]
      : []),
  ];
}

/** Sentences on which world and Airflow release were simulated, when the DAG differs between them. */
export function describeSimulatedWorld(
  { variants }: AnalysedDag,
  { shown }: PeakAnswer,
  formatSpan: LocationFormatter,
): string[] {
  const { version } = shown.environment;
  const deciding = gapsFromWorldDifferences(variants).filter(({ affects }) => affects !== 'schedule');
  const places = [...new Set(deciding.map(({ at }) => formatSpan(at)))];
  return [
    ...(places.length > 0
      ? [
          `The condition at ${formatTruncatedList(places, 'place')} depends on an unknown value, so the outcome with the most tasks at once is simulated.`,
        ]
      : []),
    ...(variants.some(({ deployed }) => deployed.environment.version !== version)
      ? [
          `Airflow ${version} is simulated. To choose another, set ${code('airflow-version')} in ${code('dagcap.toml')}.`,
        ]
      : []),
  ];
}

function describeAssumedDurations({ untimed, timed, fallback }: SimulationSetup, isAsked: boolean): string[] {
  if (untimed === 0) return [];
  const remedy = `For real times, add ${code('DAG_ID = SECONDS')} under ${code('[durations]')} in ${code('dagcap.toml')}.`;
  if (fallback === undefined)
    return [`No task durations are known, so time is counted in waves: every task takes one. ${remedy}`];
  if (timed === 0) return [`Each task runs for ${formatRoundedDuration(fallback)}.${isAsked ? '' : ` ${remedy}`}`];
  const why = isAsked ? '' : ', the median of the others';
  return [
    `No duration is known for ${count(untimed, 'task')}, so each runs for ${formatRoundedDuration(fallback)}${why}.`,
  ];
}
