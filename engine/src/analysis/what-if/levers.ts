import { sum } from '../../base/collections';
import { assumed, valueOf, whatIf } from '../../base/fact';
import { code, count, numeral } from '../../base/text';
import type { Limit } from '../../model/capacity';
import { dialsOf, turned, type Dial, type Setup } from '../../model/dial';
import { defaultPool, type Workers } from '../../model/environment';
import { heaviestOf } from '../../model/task';
import { labelOf } from '../wording/limits';

/** One way to loosen a limit, from its present position up to one at which it holds nothing back. */
export interface Lever {
  readonly limit: Limit;
  readonly from: number;
  readonly ample: number;
  /** `guard`: somebody chose it to protect something. `design`: loosening it changes more than a number. */
  readonly kind: 'capacity' | 'guard' | 'design';
  /** How much of the limit one step adds; absent for a lever that removes the limit. */
  readonly step?: number;
  pull(setup: Setup, to: number): Setup;
  /** The change as an order, without the place. */
  phrase(to: number): string;
  flags(to: number): string[];
}

/** The levers of the limits that `target` tasks could fill. */
export function leversOf(setup: Setup, limits: readonly Limit[], target: number): Lever[] {
  const heaviest = heaviestOf(setup.dag.tasks);
  const strained = limits.filter(
    ({ name, size, demand }) => name === 'depends_on_past' || (valueOf(size) ?? Infinity) < demand.hi,
  );
  // Each queue is a limit of its own, and all of them rest on the same sets of workers.
  const distinct = strained.filter(
    (limit) => limit.name !== 'workers' || limit === strained.find(({ name }) => name === 'workers'),
  );
  // One more than is needed, as some releases mistake one value for another.
  return distinct.flatMap((limit) =>
    leversFor(setup, limit, (limit.unit === 'slots' ? target * heaviest : target) + 1),
  );
}

function leversFor({ dag, environment }: Setup, limit: Limit, enough: number): Lever[] {
  const { name, tasks = [] } = limit;
  const size = valueOf(limit.size) ?? 0;
  const label = labelOf(limit, environment);
  const numeric = (dial: Dial, flags: readonly string[], rest: Partial<Lever> = {}): Lever => {
    const { from = size, step = 1 } = rest;
    return {
      limit,
      kind: 'capacity',
      ample: Math.max(from, Math.ceil(enough / step)),
      pull: (setup, to) => turned(setup, { dial, to }),
      phrase: (to) => `Raise ${label} from ${numeral(from)} to ${numeral(to)}`,
      flags: (to) => flags.map((flag) => `${flag}=${to}`),
      ...rest,
      from,
      step,
    };
  };
  const onTasks = tasks.map((task) => `${name}:${dag.id}.${task}`);

  // The last is the narrowest: a setting would loosen every other DAG too.
  const dial = dialsOf(limit, environment).at(-1);
  switch (dial?.kind) {
    case 'pool': {
      const create = (to: number): string => `Create ${label} with ${count(to, 'slot')}`;
      const kind = dial.name === defaultPool ? 'capacity' : 'guard';
      return [numeric(dial, [name], { kind, ...(!environment.pools.has(dial.name) && { phrase: create }) })];
    }
    case 'dag': {
      const phrase = (to: number): string => `Set ${label} to ${numeral(to)} on the DAG, in place of ${numeral(size)}`;
      return [numeric(dial, [`${name}:${dag.id}`], limit.source === 'code' ? {} : { phrase })];
    }
    case 'tasks':
      return [numeric(dial, onTasks, { kind: 'guard' })];
    case 'setting': {
      const step = valueOf(environment.schedulers) ?? 1;
      return [numeric(dial, [dial.name], { from: size / step, step })];
    }
    case 'workers':
      return environment.workers.flatMap((set) => {
        const way = workerWay(set, environment.workers.length === 1);
        return way ? [numeric(way.dial, [way.flag], way.lever)] : [];
      });
    case undefined:
      return removalsOf(limit, label, onTasks);
  }
}

/** For the limits that have no number to raise. */
function removalsOf(limit: Limit, label: string, onTasks: readonly string[]): Lever[] {
  if (limit.name === 'depends_on_past') {
    const pull = (setup: Setup): Setup => withoutPast(setup, new Set(limit.tasks));
    return [
      removal(
        limit,
        pull,
        `Turn off ${label}`,
        onTasks.map((flag) => `${flag}=false`),
      ),
    ];
  }
  if (limit.name !== 'executor') return [];
  const executors = assumed([{ kind: 'local', names: ['LocalExecutor'] } as const], whatIf);
  const pull = (setup: Setup): Setup => ({ ...setup, environment: { ...setup.environment, executors } });
  return [
    removal(limit, pull, `Replace ${label} with \`LocalExecutor\`, which cannot use SQLite`, [
      'core.executor=LocalExecutor',
    ]),
  ];
}

/** A lone set grows by its concurrency, which needs no new machine. One of several grows by its count. */
function workerWay(set: Workers, isAlone: boolean): { dial: Dial; flag: string; lever: Partial<Lever> } | undefined {
  const [workers, each] = [valueOf(set.count), valueOf(set.concurrency)];
  if (workers === undefined || each === undefined) return undefined;
  if (isAlone && workers > 0) {
    const phrase = (to: number): string =>
      `Run ${count(Math.ceil((to * workers) / each), 'worker')} in place of ${numeral(workers)}, ` +
      `or raise each worker's concurrency from ${numeral(each)} to ${numeral(to)}`;
    const dial = { kind: 'workers', name: set.name, part: 'concurrency' } as const;
    return { dial, flag: `${set.executor}.worker_concurrency`, lever: { from: each, step: workers, phrase } };
  }
  const phrase = (to: number): string =>
    `Run ${numeral(to)} of the ${code(set.name)} workers in place of ${numeral(workers)}`;
  const dial = { kind: 'workers', name: set.name, part: 'count' } as const;
  return { dial, flag: `workers:${set.name}`, lever: { from: workers, step: each, phrase } };
}

function removal(limit: Limit, pull: Lever['pull'], phrase: string, flags: string[]): Lever {
  return { limit, kind: 'design', from: 0, ample: 1, pull, phrase: () => phrase, flags: () => flags };
}

function withoutPast({ dag, environment }: Setup, ids: ReadonlySet<string>): Setup {
  const tasks = dag.tasks.map((task) => (ids.has(task.id) ? { ...task, dependsOnPast: assumed(false, whatIf) } : task));
  return { dag: { ...dag, tasks }, environment };
}

/** Ranks sets of levers: spare the design, then the guards, then make few changes. */
export function reluctanceOf(levers: readonly Lever[]): number {
  return sum(levers.map(({ kind }) => ({ capacity: 1, guard: 1e3, design: 1e6 })[kind]));
}
