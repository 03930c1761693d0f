import { exactly, plus, times } from '../base/bounds';
import { uniqueBy } from '../base/collections';
import { gapOf, type Gap } from '../base/fact';
import type { Dag } from '../model/dag';
import type { Environment } from '../model/environment';
import type { Task } from '../model/task';
import { withBugs, withUnreadPolicy } from './as-enforced';
import { bugCaveats, failureHandlers, hiddenRuns, hiddenTasks, ignoredPast } from './caveats';
import { dependsOnPast, maxActiveRuns, maxActiveTasks, perTaskLimits } from './code-limits';
import { unreadBranches } from './decisions';
import { executorLimits } from './executors';
import { droppedSizesOf, knownBugsOf } from './known-bugs';
import { countInstances, nodesOf, unreadTasks } from './nodes';
import { inOrder, type Placed } from './order';
import { pools } from './pools';
import type { NodeId, Problem, Rating, Workload } from './problem';
import { oneEach, Side, type Reading } from './reading';
import { heedsPast } from './runs';

/** The problem of `runs` runs that are due together, with nothing else active. */
export function buildProblem(written: Dag, stated: Environment, runs: number): Problem {
  return buildWithGraph(written, stated, runs).problem;
}

/** `graph` has the task of each of the problem's nodes. */
export function buildWithGraph(
  written: Dag,
  stated: Environment,
  runs: number,
): { problem: Problem; graph: readonly Placed[] } {
  const bugs = knownBugsOf(written, stated);
  const [dag, environment] = withBugs(withUnreadPolicy(written), stated, bugs);
  const ordered = inOrder(dag.tasks);
  const graph = ordered ?? [];
  const hasGap = (affects: Gap['affects']): boolean => dag.gaps.some((gap) => gap.affects === affects && !gap.modelled);
  const hasUnreadTasks = !ordered || hasGap('tasks');

  const cautious = new Side('least');
  const least = encode({ dag, environment, graph, runs, hasUnreadTasks }, cautious);
  const most = cautious.hasChosen ? encode({ dag, environment, graph, runs, hasUnreadTasks }, new Side('most')) : least;
  const tasks = graph.map(({ task }) => task);
  const limits = [...most.ratings, ...dependsOnPast(tasks, least.workload.nodes)];
  const gaps = [...(ordered ? [] : [cycleGap(dag)]), ...least.gaps, ...limits.flatMap(({ size }) => gapOf(size) ?? [])];
  const problem: Problem = {
    at: dag.site.nameAt,
    least: least.workload,
    most: most.workload,
    // Code that makes tasks can wire the visible ones too.
    mayBeSerial: hasUnreadTasks || hasGap('edges'),
    instances: times(plus(countInstances(tasks), { lo: 0, hi: hasUnreadTasks ? Infinity : 0 }), exactly(runs)),
    limits,
    droppedSizes: droppedSizesOf(written, stated),
    gaps: uniqueBy(gaps, ({ reason }) => reason).filter((gap) => !dag.gaps.includes(gap)),
    doubts: unreadBranches(graph),
    caveats: [
      ...bugCaveats(bugs, environment, runs),
      ...hiddenRuns(dag, environment, most.workload),
      ...hiddenTasks(graph, environment, most.workload),
      ...ignoredPast(dag, environment, least.workload),
      ...failureHandlers(graph),
    ],
  };
  return { problem, graph };
}

interface Question {
  readonly dag: Dag;
  readonly environment: Environment;
  readonly graph: readonly Placed[];
  readonly runs: number;
  readonly hasUnreadTasks: boolean;
}

function encode(question: Question, side: Side): { workload: Workload; ratings: Rating[]; gaps: Gap[] } {
  const { dag, environment, graph, runs, hasUnreadTasks } = question;
  const nodes = nodesOf(graph, side, () => heedsPast(dag, environment, side));
  const tasks = new Map<NodeId, Task>();
  for (const [node, { task }] of graph.entries()) if (task.takesSlot) tasks.set(node, task);
  const charged = [...tasks.keys()];
  if (hasUnreadTasks && !side.isLeast()) charged.push(nodes.push(unreadTasks) - 1);

  const reading: Reading = { dag, environment, side, tasks, everyTask: oneEach(charged) };
  const pooled = pools(reading);
  const executed = executorLimits(reading);
  const runLimit = maxActiveRuns(reading);
  // The order in which the scheduler checks them (`_executable_task_instances_to_queued`).
  const limits = [...pooled.limits, maxActiveTasks(reading), ...perTaskLimits(reading), ...executed.limits];
  return {
    workload: {
      nodes,
      caps: [...pooled.unnamed, ...limits.flatMap(({ caps }) => caps)],
      runs,
      activeRuns: { limit: runLimit.name, size: side.size(runLimit.size) },
      pastLimit: 'depends_on_past',
    },
    ratings: [...limits.map(({ rating }) => rating), runLimit],
    gaps: executed.gaps,
  };
}

function cycleGap(dag: Dag): Gap {
  return { affects: 'edges', reason: 'The tasks form a cycle, so Airflow refuses the DAG.', at: dag.site.nameAt };
}
