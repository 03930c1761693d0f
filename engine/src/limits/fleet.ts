import { exactly } from '../base/bounds';
import { valueOf } from '../base/fact';
import { holds } from '../facts/behaviour';
import { poolOfLimit } from '../model/capacity';
import type { Dag } from '../model/dag';
import type { Environment } from '../model/environment';
import type { Task } from '../model/task';
import { buildProblem } from './build';
import { inOrder } from './order';
import { prioritiesOf } from './priority';
import type { Cap, NodeId, Workload } from './problem';
import { blindSpotOf, isPool, type BlindSpot } from './sight';

/** DAGs that run side by side in one environment, with nothing unknown. Their nodes are numbered one after another. */
export interface Fleet {
  readonly members: readonly Member[];
  readonly caps: readonly Cap[];
  /** Node `n + size` stands for task `n` while it is deferred or waits to be rescheduled. */
  readonly size: number;
  readonly blindSpot?: BlindSpot;
}

export interface Member extends Pick<Workload, 'nodes' | 'activeRuns' | 'pastLimit'> {
  /** The fleet's number for the first of `nodes`. Clauses and decisions keep the DAG's own numbers. */
  readonly first: NodeId;
  /** These are in the order of `nodes`. */
  readonly tasks: readonly Task[];
  readonly priorities: readonly number[];
}

/**
 * Settles every unknown: a list of unknown length has its fewest items but at least one, a size that is not known is
 * no limit, and unread code adds nothing.
 */
export function buildFleet(dags: readonly Dag[], environment: Environment): Fleet {
  const members: Member[] = [];
  const own: Cap[] = [];
  let size = 0;
  for (const dag of dags.map(settled)) {
    const { least, most } = buildProblem(dag, environment, 1);
    const { caps, activeRuns, pastLimit } = most;
    const graph = inOrder(dag.tasks) ?? [];
    const tasks = graph.map(({ task }) => task);
    // `most` spares a task that might start before it is skipped. Here the clock decides that.
    const nodes = most.nodes.map((node, id) => {
      const skips = tasks[id]?.skips;
      const isKnownBranch = skips?.kind === 'branch' && skips.choices?.length;
      return isKnownBranch ? { ...node, decisions: least.nodes[id]?.decisions ?? [] } : node;
    });
    members.push({ first: size, nodes, activeRuns, pastLimit, tasks, priorities: prioritiesOf(graph) });
    for (const cap of caps) if (cap.per !== 'all') own.push(shifted(cap, size));
    size += nodes.length;
  }
  const tasks = members.flatMap((member) => member.tasks);
  const shared = dags[0] ? sharedCaps(dags[0], tasks, environment) : [];
  const checked = [...shared.filter(isPool), ...own, ...shared.filter((cap) => !isPool(cap))];
  const caps = checked.map((cap) => withDeferred(cap, tasks, environment));
  return { members, size, caps, blindSpot: blindSpotOf(caps, environment) };
}

/** Whether the task gives its slot back while it waits for something outside. */
export function letsGo({ waits }: Task): boolean {
  return valueOf(waits) === 'deferred' || valueOf(waits) === 'reschedule';
}

function settled(dag: Dag): Dag {
  const tasks = dag.tasks.map((task) => ({
    ...task,
    repeats: task.repeats.map(({ copies: { lo, hi }, ...repeat }) => ({
      ...repeat,
      copies: exactly(Math.min(hi, Math.max(lo, 1))),
    })),
  }));
  return { ...dag, tasks, gaps: [] };
}

function shifted(cap: Cap, first: NodeId): Cap {
  return { ...cap, costs: new Map([...cap.costs].map(([node, cost]) => [node + first, cost])) };
}

/** Those of one DAG that has every task and no edges, which keeps the tasks in their order. */
function sharedCaps(model: Dag, tasks: readonly Task[], environment: Environment): Cap[] {
  const apart = tasks.map((task, node) => ({
    ...task,
    id: String(node),
    downstream: [],
    repeats: [],
    skips: undefined,
  }));
  const { caps } = buildProblem({ ...model, tasks: apart, gaps: [] }, environment, 1).most;
  return caps.filter(({ per }) => per === 'all');
}

function withDeferred(cap: Cap, tasks: readonly Task[], { pools, version }: Environment): Cap {
  const pool = poolOfLimit(cap.limit);
  const countsDeferred =
    pool === undefined
      ? cap.limit.startsWith('max_active_tis') && holds('perTaskLimitsCountDeferred', version)
      : valueOf(pools.get(pool)?.includeDeferred);
  if (!countsDeferred) return cap;
  const deferring = [...cap.costs].filter(([node]) => valueOf(tasks[node]?.waits) === 'deferred');
  return {
    ...cap,
    costs: new Map([...cap.costs, ...deferring.map(([node, cost]) => [node + tasks.length, cost] as const)]),
  };
}
