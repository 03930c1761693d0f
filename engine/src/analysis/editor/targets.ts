import type { Span } from '../../base/span';
import { currentArgumentName } from '../../facts/renamed-arguments';
import type { Dag, Group } from '../../model/dag';
import type { Argument } from '../../model/datum';
import type { Task } from '../../model/task';
import { innermost, placeIn } from '../answers/places';
import { dagsOf, type AnalysedDag } from '../answers/readings';
import type { Workspace } from '../workspace/workspace';

/** Something in Python code that dagcap can speak about. `topic` is an argument's name today. */
export type Target = { readonly at: Span; readonly dag: AnalysedDag } & (
  | { readonly kind: 'dag' }
  | { readonly kind: 'dag-argument' | 'ignored-argument'; readonly topic: DagTopic; readonly argument: Argument }
  | { readonly kind: 'task'; readonly task: Task }
  | { readonly kind: 'task-argument'; readonly task: Task; readonly topic: TaskTopic; readonly argument: Argument }
);

const dagTopics = ['max_active_tasks', 'max_active_runs', 'catchup', 'schedule', 'start_date'] as const;
const taskTopics = [
  'pool',
  'pool_slots',
  'max_active_tis_per_dag',
  'max_active_tis_per_dagrun',
  'depends_on_past',
  'wait_for_downstream',
  'trigger_rule',
] as const;

export type DagTopic = (typeof dagTopics)[number];
export type TaskTopic = (typeof taskTopics)[number];

/** All that the innermost thing under the cursor stands for: one line in a loop makes many tasks. */
export function targetsAt({ dagFiles }: Workspace, cursor: Span): Target[] {
  const dags = dagFiles.builtWith(cursor.file).flatMap(dagsOf);
  const all = dags.flatMap((dag) =>
    dag.variants.flatMap(({ deployed }) => [...targetsOf(dag, deployed.dag, cursor.file)]),
  );
  const under = innermost(all, cursor);
  // A factory's call makes a DAG and its tasks alike, and is about the DAG.
  return under.filter(({ kind }) => kind === under[0]?.kind);
}

function* targetsOf(
  dag: AnalysedDag,
  { site, arguments: own, defaultArgs, tasks, groups }: Dag,
  file: string,
): Iterable<Target> {
  const at = placeIn(file, site);
  if (at) yield { kind: 'dag', dag, at };
  for (const [argument, topic, at] of topical(own.known, dagTopics))
    yield { kind: 'dag-argument', dag, at, topic, argument };
  for (const [argument, topic, at] of topical(defaultArgs.known, dagTopics)) {
    yield { kind: topic === 'start_date' ? 'dag-argument' : 'ignored-argument', dag, at, topic, argument };
  }
  const groupsById = new Map<string | undefined, Group>(groups.map((group) => [group.id, group]));
  for (const task of tasks) {
    const places = [task.site.nameAt, task.site.invokedAt, task.site.stack.findLast((frame) => frame.file === file)];
    for (let group = groupsById.get(task.group); group; group = groupsById.get(group.parent))
      places.push(group.site.nameAt);
    for (const at of places) if (at?.file === file) yield { kind: 'task', dag, at, task };
    for (const [argument, topic, at] of topical(task.arguments.known, taskTopics)) {
      yield { kind: 'task-argument', dag, at, task, topic, argument };
    }
  }
}

/** Each place where an argument on one of `topics` can be pointed at: its name, its value, and the way between. */
function* topical<Topic extends string>(
  known: readonly Argument[],
  topics: readonly Topic[],
): Iterable<[Argument, Topic, Span]> {
  for (const argument of known) {
    const name = currentArgumentName(argument.name);
    const topic = topics.find((each) => each === name);
    if (topic) for (const at of [argument.nameAt, argument.at, ...argument.via]) yield [argument, topic, at];
  }
}
