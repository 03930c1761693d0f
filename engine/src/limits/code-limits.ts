import { groupBy } from '../base/collections';
import { mapFact, placeOf, valueOf, type Fact } from '../base/fact';
import { spanKey } from '../base/span';
import { holds } from '../facts/behaviour';
import { fixOf } from '../facts/bugs';
import type { LimitName } from '../model/capacity';
import { maxActiveTasksOf, maxActiveRunsOf } from '../model/effective';
import type { Task } from '../model/task';
import type { NodeId, Rating, TaskNode } from './problem';
import { capOf, oneEach, type Encoded, type Reading } from './reading';

export function maxActiveTasks({ dag, environment, side, everyTask }: Reading): Encoded {
  const rating: Rating = {
    name: 'max_active_tasks',
    size: maxActiveTasksOf(dag, environment),
    unit: 'tasks',
    per: holds('maxActiveTasksIsPerRun', environment.version) ? 'run' : 'dag',
    source: dag.maxActiveTasks ? 'code' : 'configuration',
    waitsAs: 'scheduled',
    asks: [everyTask],
  };
  return { rating, caps: [capOf(rating, side.size(rating.size), everyTask)] };
}

export function maxActiveRuns({ dag, environment }: Reading): Rating {
  const size = maxActiveRunsOf(dag, environment);
  const isUnlimited = holds('zeroActiveRunsIsUnlimited', environment.version) && valueOf(size) === 0;
  return {
    name: 'max_active_runs',
    size: isUnlimited ? mapFact(size, () => Infinity) : size,
    unit: 'runs',
    per: 'dag',
    source: dag.maxActiveRuns ? 'code' : 'configuration',
    waitsAs: 'none',
    asks: [],
  };
}

export function perTaskLimits(reading: Reading): Encoded[] {
  const runScope = fixOf('limitPerRunSpansRuns', reading.environment.version) ? 'dag' : 'run';
  return [
    ...perTask(reading, 'max_active_tis_per_dag', 'dag', (task) => task.maxActiveTisPerDag),
    ...perTask(reading, 'max_active_tis_per_dagrun', runScope, (task) => task.maxActiveTisPerDagrun),
  ];
}

/** Each task has a cap of its own; those with one size from one place are shown as one limit. */
function perTask(
  { tasks, side }: Reading,
  name: LimitName,
  per: 'dag' | 'run',
  sizeOf: (task: Task) => Fact<number> | undefined,
): Encoded[] {
  const limited: { node: NodeId; task: Task; size: Fact<number> }[] = [];
  for (const [node, task] of tasks) {
    const size = sizeOf(task);
    if (size) limited.push({ node, task, size });
  }
  return [...groupBy(limited, ({ size }) => originOf(size)).values()].map((alike) => {
    const members = alike.map(({ node, task }) => ({ task, costs: oneEach([node]) }));
    const { size } = alike[0];
    const asks = members.map(({ costs }) => costs);
    const ids = members.map(({ task }) => task.id);
    const rating: Rating = { name, size, unit: 'tasks', per, source: 'code', tasks: ids, waitsAs: 'scheduled', asks };
    const each = side.size(size);
    const caps = members.map(({ task, costs }) => capOf(rating, each && each * side.pick(1, passesOf(task)), costs));
    return { rating, caps };
  });
}

/** Every pass of a loop makes a task of its own, with its own cap. */
function passesOf(task: Task): number {
  return task.repeats.reduce(
    (passes, { kind, copies }) => (kind === 'mapping' ? passes : passes * Math.max(1, copies.hi)),
    1,
  );
}

/** It has no caps: the wait is in `TaskNode.previous`. */
export function dependsOnPast(tasks: readonly Task[], nodes: readonly TaskNode[]): Rating[] {
  const waiting = tasks.filter((_, node) => nodes[node]?.previous.length);
  return [...groupBy(waiting, (task) => originOf(task.dependsOnPast)).values()].map((alike) => ({
    name: 'depends_on_past',
    size: mapFact(alike[0].dependsOnPast, () => 1),
    unit: 'runs',
    per: 'dag',
    source: 'code',
    tasks: alike.map(({ id }) => id),
    waitsAs: 'none',
    asks: [],
  }));
}

function originOf(fact: Fact<number | boolean>): string {
  const place = placeOf(fact);
  return `${String(valueOf(fact))} ${place ? spanKey(place) : ''}`;
}
