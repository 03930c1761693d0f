// What-if values for arguments in DAG code, such as `max_active_tasks=32` or `pool_slots:etl.load=2`.
import { assumed, type Fact } from '../base/fact';
import { code } from '../base/text';
import type { Dag } from '../model/dag';
import { scheduleOfText } from '../model/schedule';
import type { Task } from '../model/task';
import type { Override, OverrideError } from './overrides';
import { toBoolean, toInteger } from './formats/scalars';

interface Kind {
  readonly read: (text: string) => unknown;
  /** Completes "must be …". */
  readonly expects: string;
}

const positive: Kind = {
  read: (text) => ((toInteger(text) ?? 0) > 0 ? toInteger(text) : undefined),
  expects: 'a whole number of at least 1',
};
const whole: Kind = { read: toInteger, expects: 'a whole number' };
const flag: Kind = { read: toBoolean, expects: '`true` or `false`' };
const schedule: Kind = {
  read: (text) => (/^none$/i.test(text) ? { kind: 'none' } : text === '' ? undefined : scheduleOfText(text)),
  expects: 'a cron expression, a preset or `None`',
};

const ofDags = new Map<string, readonly [keyof Dag, Kind]>([
  ['max_active_tasks', ['maxActiveTasks', positive]],
  ['max_active_runs', ['maxActiveRuns', positive]],
  ['catchup', ['catchup', flag]],
  ['schedule', ['schedule', schedule]],
]);

const ofTasks = new Map<string, readonly [keyof Task, Kind]>([
  ['max_active_tis_per_dag', ['maxActiveTisPerDag', positive]],
  ['max_active_tis_per_dagrun', ['maxActiveTisPerDagrun', positive]],
  ['pool_slots', ['poolSlots', positive]],
  ['priority_weight', ['priorityWeight', whole]],
  ['depends_on_past', ['dependsOnPast', flag]],
]);

export const argumentNames = [...ofDags.keys(), ...ofTasks.keys()];

/** Absent when `name` is no argument. */
export function checkArgument(name: string, value: string): Override | OverrideError | undefined {
  const { argument } = partsOf(name);
  const [, kind] = ofDags.get(argument) ?? ofTasks.get(argument) ?? [];
  if (!kind) return undefined;
  return kind.read(value) === undefined ? { error: `${code(argument)} must be ${kind.expects}.` } : { name, value };
}

/** The override for an argument that names none of these DAGs or their tasks, if there is one. */
export function strayOverride(overrides: readonly Override[], dags: () => readonly Dag[]): Override | undefined {
  return overrides.find(({ name }) => {
    const { argument, scope } = partsOf(name);
    if (scope === undefined || !argumentNames.includes(argument)) return false;
    return !dags().some((dag) => dag.id === scope || (ofTasks.has(argument) && tasksIn(dag, scope).length > 0));
  });
}

export function withArguments(written: Dag, overrides: readonly Override[]): Dag {
  return overrides.reduce((dag, { name, value }) => {
    const { argument, scope } = partsOf(name);
    const factOf = ({ read }: Kind): Fact<unknown> => assumed(read(value), code(`--set ${name}=${value}`));
    const [onDag, onTask] = [ofDags.get(argument), ofTasks.get(argument)];
    if (onDag && (scope ?? dag.id) === dag.id) return { ...dag, [onDag[0]]: factOf(onDag[1]) };
    if (!onTask) return dag;

    const [field, kind] = onTask;
    const named = tasksIn(dag, scope);
    // "What if this limit were 8" means the tasks that have it; only where none does, it means all.
    const holders = named.filter((task) => (task[field] as Fact<unknown> | undefined)?.kind === 'declared');
    const chosen = new Set(holders.length > 0 ? holders : named);
    const fact = factOf(kind);
    return { ...dag, tasks: dag.tasks.map((task) => (chosen.has(task) ? { ...task, [field]: fact } : task)) };
  }, written);
}

function tasksIn({ id, tasks }: Dag, scope = id): readonly Task[] {
  return scope === id ? tasks : tasks.filter((task) => `${id}.${task.id}` === scope);
}

function partsOf(name: string): { argument: string; scope?: string } {
  const colon = name.indexOf(':');
  return colon < 0 ? { argument: name } : { argument: name.slice(0, colon), scope: name.slice(colon + 1) };
}
