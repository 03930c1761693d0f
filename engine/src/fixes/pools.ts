import { basename } from 'node:path/posix';
import { valueOf } from '../base/fact';
import { spanKey, type Span } from '../base/span';
import { code, count } from '../base/text';
import { declarePool } from '../deployment';
import { holds } from '../facts/behaviour';
import type { Dag, Group } from '../model/dag';
import { argumentNamed } from '../model/datum';
import { defaultPool } from '../model/environment';
import type { TaskOfDag } from '../model/finding';
import type { Task } from '../model/task';
import type { Codebase } from './codebase';
import { defaultArgsWays } from './default-args';
import { poolCommand } from './pool-command';
import { datumOf, nameOfDags, nameOfTasks, taskKey, together, type Proposal } from './proposal';
import { setTaskArgument } from './set-argument';

/** What is to go into a pool. One line can stand for many of each. */
export type PoolTarget = { readonly askedAt?: Span } & (
  | { readonly kind: 'tasks'; readonly tasks: readonly TaskOfDag[] }
  | { readonly kind: 'groups' | 'dags'; readonly holders: readonly { readonly dag: Dag; readonly group?: Group }[] }
);

/** More than this would bury the other actions in an editor's menu. */
const maxPoolsOffered = 10;

/** Small enough to guard something, and meant to be edited. */
const slotsOfNewPool = 4;

/** One proposal for each declared pool that the tasks fit in, those that their DAGs use first; then a new pool. */
export function poolChoices(codebase: Codebase, target: PoolTarget): Proposal[] {
  const tasks = tasksOf(target);
  const [first] = tasks;
  if (!first || !tasks.some(({ task }) => task.takesSlot)) return [];
  const { pools } = codebase.environmentOf(first.dag);
  const heaviest = tasks.reduce((most, { task }) => Math.max(most, valueOf(task.poolSlots) ?? most), 1);
  const inUse = new Set(
    [...new Set(tasks.map(({ dag }) => dag))].flatMap((dag) => dag.tasks.map(({ pool }) => valueOf(pool))),
  );
  const declared = [...pools.values()]
    .filter(({ name, size }) => name !== defaultPool && (valueOf(size) ?? Infinity) >= heaviest)
    .filter(({ name }) => tasks.some(({ task }) => valueOf(task.pool) !== name))
    .sort((a, b) => Number(inUse.has(b.name)) - Number(inUse.has(a.name)))
    .slice(0, maxPoolsOffered);

  // A line that serves many DAGs lends its file's name.
  const isOneDag = tasks.every(({ dag }) => dag.id === first.dag.id);
  const owner = isOneDag ? first.dag.id : basename(target.askedAt?.file ?? first.dag.file, '.py');
  const stem = `${owner.replace(/[^\w-]+/g, '_')}_pool`;
  let fresh = stem;
  for (let suffix = 2; pools.has(fresh) || inUse.has(fresh); suffix++) fresh = `${stem}_${suffix}`;
  return [
    ...declared.flatMap(({ name }) => assignPool(codebase, target, name)),
    ...assignPool(codebase, target, fresh, Math.max(slotsOfNewPool, heaviest)),
  ];
}

/** With `newSlots`, the pool is declared too: Airflow never starts a task whose pool does not exist. */
export function assignPool(codebase: Codebase, target: PoolTarget, pool: string, newSlots?: number): Proposal[] {
  const tasks = tasksOf(target);
  const [first] = tasks;
  if (!first) return [];
  const assigning =
    target.kind === 'tasks'
      ? setTaskArgument(codebase, tasks, { name: 'pool', value: pool, askedAt: target.askedAt })
      : throughDefaultArgs(codebase, target, pool);
  const size = newSlots ?? valueOf(codebase.environmentOf(first.dag).pools.get(pool)?.size);
  const slots = size === undefined ? '' : ` (${size === Infinity ? 'unlimited' : count(size, 'slot')})`;
  const named = `${newSlots === undefined ? '' : 'new '}pool ${code(pool)}${slots}`;
  const isMove = tasks.every(({ task }) => (valueOf(task.pool) ?? defaultPool) !== defaultPool);
  const title =
    (isMove ? `Move ${nameOf(target)} to ${named}` : `Add ${named} to ${nameOf(target)}`) + exceptions(target);
  if (newSlots === undefined) return [{ ...assigning, title, safety: 'unsafe' }];

  const declaring = declareNewPool(codebase, first.dag, pool, newSlots);
  return [
    {
      ...declaring,
      title,
      ways: together([assigning.ways, declaring.ways]),
      intent: { ...assigning.intent, effects: [...assigning.intent.effects, ...declaring.intent.effects] },
    },
  ];
}

export function declareNewPool(codebase: Codebase, dag: Dag, pool: string, slots: number): Proposal {
  const environment = codebase.environmentOf(dag);
  return {
    title: `Declare pool ${code(pool)} with ${count(slots, 'slot')}`,
    ways: [declarePool(environment, codebase.files, codebase.root, pool, slots)],
    intent: { effects: [{ kind: 'pool-size', dag, pool, slots }] },
    safety: 'decision',
    followUp: {
      message: `Create pool ${code(pool)} in Airflow before you deploy: until it exists, its tasks never start.`,
      command: poolCommand(environment, pool, slots),
    },
  };
}

type Holders = Extract<PoolTarget, { kind: 'groups' | 'dags' }>;

function throughDefaultArgs(codebase: Codebase, target: Holders, pool: string): Pick<Proposal, 'ways' | 'intent'> {
  const waysOfEach = target.holders.map(({ dag, group }) =>
    group && !holds('groupsTakeDefaultArgs', codebase.environmentOf(dag).version)
      ? []
      : defaultArgsWays(
          codebase,
          group ?? dag,
          { name: 'pool', source: (place) => place.literal(pool) },
          target.askedAt,
        ),
  );
  const value = datumOf(pool);
  return {
    ways: together(waysOfEach),
    intent: {
      effects: tasksOf(target).map(({ dag, task }) => ({
        kind: 'task-argument',
        dag,
        task: task.id,
        name: 'pool',
        value,
      })),
      dagArguments: ['default_args'],
      taskArguments: ['pool'],
      scope: target.holders.flatMap(({ dag, group }) =>
        group ? membersOf(dag, group).map(({ id }) => ({ dag, task: id })) : [{ dag }],
      ),
    },
  };
}

/** The tasks that will be in the pool. */
function tasksOf(target: PoolTarget): readonly TaskOfDag[] {
  if (target.kind === 'tasks') return target.tasks;
  return target.holders.flatMap(({ dag, group }) => {
    const inherited = [dag, ...(group ? groupsAround(dag, group.id) : [])].flatMap(
      ({ defaultArgs }) => argumentNamed(defaultArgs, 'pool') ?? [],
    );
    const follows = ({ pool, arguments: all, ownArguments }: Task): boolean => {
      const given = argumentNamed(all, 'pool');
      if (given) return inherited.some(({ nameAt }) => spanKey(nameAt) === spanKey(given.nameAt));
      return ownArguments.isComplete && pool.kind !== 'declared';
    };
    return membersOf(dag, group)
      .filter(follows)
      .map((task) => ({ dag, task }));
  });
}

function membersOf(dag: Dag, group: Group | undefined): readonly Task[] {
  if (!group) return dag.tasks;
  const inside = new Set(dag.groups.filter(({ id }) => groupsAround(dag, id).includes(group)).map(({ id }) => id));
  return dag.tasks.filter((task) => task.group !== undefined && inside.has(task.group));
}

/** The group itself, then outwards. */
function groupsAround(dag: Dag, id: string | undefined): Group[] {
  const group = dag.groups.find((each) => each.id === id);
  return group ? [group, ...(group.parent === id ? [] : groupsAround(dag, group.parent))] : [];
}

function nameOf(target: PoolTarget): string {
  if (target.kind === 'tasks') return nameOfTasks(target.tasks);
  if (target.kind === 'dags') return nameOfDags(target.holders.map(({ dag }) => dag));
  const ids = new Map(target.holders.map(({ dag, group }) => [taskKey(dag, group?.id ?? ''), group?.id ?? '']));
  const [only = ''] = ids.values();
  return ids.size === 1 ? `group ${code(only)}` : count(ids.size, 'group');
}

function exceptions(target: PoolTarget): string {
  if (target.kind === 'tasks') return '';
  const members = new Set(
    target.holders.flatMap(({ dag, group }) => membersOf(dag, group).map(({ id }) => taskKey(dag, id))),
  );
  for (const { dag, task } of tasksOf(target)) members.delete(taskKey(dag, task.id));
  return members.size === 0
    ? ''
    : `, except ${count(members.size, 'task that sets its own', 'tasks that set their own')}`;
}
