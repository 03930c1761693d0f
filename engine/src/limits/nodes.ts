import { exactly, plus, times, type Bounds } from '../base/bounds';
import type { Repeat, Task } from '../model/task';
import { decisionsOf } from './decisions';
import type { Placed } from './order';
import { countless, type NodeId, type TaskNode } from './problem';
import type { Side } from './reading';
import { setupsByTask } from './setups';
import { triggerOf } from './trigger-rules';

/** `heedsPast` says whether a run of this DAG waits on the run before at all. */
export function nodesOf(graph: readonly Placed[], side: Side, heedsPast: () => boolean): TaskNode[] {
  const setups = setupsByTask(graph);
  const decisions = decisionsOf(graph, side);
  const members = membersByRepeat(graph.map(({ task }) => task));
  return graph.map((placed, node) => {
    const { task, parents } = placed;
    const rule = side.read(task.triggerRule, 'all_success', 'always');
    const { runsWhen, skippedWhen } = triggerOf(rule, parents, setups.get(node) ?? []);
    const { copies, repeats } = multiplicityOf(task, members, side);
    const previous = previousOf(placed, node, side);
    return {
      id: task.id,
      takesSlot: task.takesSlot,
      copies,
      repeats,
      runsWhen,
      skippedWhen,
      decisions: decisions[node] ?? [],
      previous: previous.length > 0 && heedsPast() ? previous : [],
    };
  });
}

/** Stands for whatever unread code adds: any number of tasks that wait for nothing. */
export const unreadTasks: TaskNode = {
  id: '',
  takesSlot: true,
  copies: countless,
  repeats: [],
  runsWhen: [],
  skippedWhen: [],
  decisions: [],
  previous: [],
};

/** The instances in one run that take a slot. */
export function countInstances(tasks: readonly Task[]): Bounds {
  const one = exactly(1);
  const copiesOf = ({ repeats }: Task): Bounds => repeats.reduce((total, { copies }) => times(total, copies), one);
  return tasks.reduce((total, task) => (task.takesSlot ? plus(total, copiesOf(task)) : total), exactly(0));
}

export function membersByRepeat(tasks: readonly Task[]): Map<string, number> {
  const members = new Map<string, number>();
  for (const task of tasks) for (const { id } of task.repeats) members.set(id, (members.get(id) ?? 0) + 1);
  return members;
}

function multiplicityOf(
  task: Task,
  members: ReadonlyMap<string, number>,
  side: Side,
): Pick<TaskNode, 'copies' | 'repeats'> {
  let own = 1;
  const shared = [];
  for (const repeat of task.repeats) {
    const copies = copiesAtOnce(repeat, side);
    if (copies > 1 && members.get(repeat.id) !== 1) shared.push({ id: repeat.id, copies });
    else own = Math.min(countless, own * copies);
  }
  return { copies: own, repeats: shared };
}

/** The passes of a chain run one after another, so one stands for them all. */
function copiesAtOnce({ kind, copies }: Repeat, side: Side): number {
  const most = kind === 'chain' ? 1 : countless;
  return side.pick(Math.min(copies.lo, most), Math.min(copies.hi, most));
}

/** `PrevDagrunDep`: every copy of the task itself, and with `wait_for_downstream` of its children too. */
function previousOf({ task, children }: Placed, node: NodeId, side: Side): NodeId[] {
  if (!side.read(task.dependsOnPast, true, false)) return [];
  // Each pass of a chain waits only for its own past, which the one node for all passes cannot say.
  const isChained = task.repeats.some(({ kind, copies }) => kind === 'chain' && copies.hi > 1);
  if (isChained && !side.isLeast()) return [];
  return side.read(task.waitForDownstream, true, false) ? [node, ...children] : [node];
}
