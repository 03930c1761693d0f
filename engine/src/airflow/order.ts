/** Finds the DAGs that depend on the order of a set or of a folder's listing. */
import { type Gap, valueOf } from '../base/fact';
import type { Span } from '../base/span';
import type { Dag, World } from '../model/dag';
import type { Task } from '../model/task';

/** `reversed` is what the same code builds when every such order is turned round. */
export function withOrderGaps(world: World, reversed: World, at: Span): World {
  const twins = new Map(reversed.dags.map((dag) => [dag.id, dag]));
  const reason = 'The DAG depends on the order of this set or listing, which Python does not fix; `sorted` would.';
  const dags = world.dags.map((dag): Dag => {
    const twin = twins.get(dag.id);
    const isAlike = (by: Naming): boolean => twin !== undefined && shapeOf(dag, by) === shapeOf(twin, by);
    if (isAlike('id')) return dag;
    const gap: Gap = { affects: 'edges', reason, at };
    // When tasks only trade places, as in a chain, the figures hold in any order.
    const gaps: Gap[] = isAlike('position') ? [{ ...gap, modelled: true }] : [{ ...gap, affects: 'tasks' }, gap];
    return { ...dag, gaps: [...dag.gaps, ...gaps] };
  });
  return { ...world, dags };
}

type Naming = 'id' | 'position';

function shapeOf({ tasks, maxActiveTasks, maxActiveRuns, catchup }: Dag, by: Naming): string {
  const positions = new Map(tasks.map(({ id }, i) => [id, i]));
  const nameOf = (id: string): string | number | undefined => (by === 'id' ? id : positions.get(id));
  const described = tasks.map((task) =>
    JSON.stringify([nameOf(task.id), task.downstream.map(nameOf).sort(), limitsOf(task)]),
  );
  return [valueOf(maxActiveTasks), valueOf(maxActiveRuns), valueOf(catchup), ...described.sort()].join('\n');
}

function limitsOf(task: Task): unknown[] {
  const { pool, poolSlots, maxActiveTisPerDag, maxActiveTisPerDagrun, dependsOnPast, triggerRule, queue } = task;
  return [
    ...[pool, poolSlots, maxActiveTisPerDag, maxActiveTisPerDagrun, dependsOnPast, triggerRule, queue].map((fact) =>
      valueOf<unknown>(fact),
    ),
    task.takesSlot,
    task.repeats.map(({ copies }) => copies),
  ];
}
