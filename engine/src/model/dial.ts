import { assumed, whatIf, type Fact } from '../base/fact';
import { poolOfLimit, type Limit } from './capacity';
import type { Dag } from './dag';
import type { Environment } from './environment';

/** One number that somebody sets. A limit can rest on several, as the workers' does on their count and concurrency. */
export type Dial =
  | { readonly kind: 'setting'; readonly name: keyof typeof settingFields }
  | { readonly kind: 'dag'; readonly name: keyof typeof dagFields }
  | { readonly kind: 'tasks'; readonly name: keyof typeof taskFields; readonly tasks: readonly string[] }
  | { readonly kind: 'pool'; readonly name: string }
  | { readonly kind: 'workers'; readonly name: string; readonly part: 'count' | 'concurrency' };

export interface Turn {
  readonly dial: Dial;
  readonly to: number;
}

/** A DAG with what it runs in. */
export interface Setup {
  readonly dag: Dag;
  readonly environment: Environment;
}

const settingFields = {
  'core.parallelism': 'parallelism',
  'core.max_active_tasks_per_dag': 'maxActiveTasksPerDag',
  'core.max_active_runs_per_dag': 'maxActiveRunsPerDag',
} as const;

const dagFields = { max_active_tasks: 'maxActiveTasks', max_active_runs: 'maxActiveRuns' } as const;

const taskFields = {
  max_active_tis_per_dag: 'maxActiveTisPerDag',
  max_active_tis_per_dagrun: 'maxActiveTisPerDagrun',
} as const;

/** The dials that move a limit. Where a DAG inherits a written setting, that comes before the DAG's own argument. */
export function dialsOf({ name, tasks = [], source, size }: Limit, { workers }: Environment): Dial[] {
  const pool = poolOfLimit(name);
  if (pool !== undefined) return [{ kind: 'pool', name: pool }];
  switch (name) {
    case 'max_active_tasks':
    case 'max_active_runs': {
      const isInherited = source === 'configuration' && size.kind === 'declared';
      return [
        ...(isInherited ? [{ kind: 'setting', name: `core.${name}_per_dag` } as const] : []),
        { kind: 'dag', name },
      ];
    }
    case 'max_active_tis_per_dag':
    case 'max_active_tis_per_dagrun':
      return [{ kind: 'tasks', name, tasks }];
    case 'parallelism':
      return [{ kind: 'setting', name: 'core.parallelism' }];
    case 'workers':
      return workers.flatMap((set) =>
        (['count', 'concurrency'] as const).map((part) => ({ kind: 'workers', name: set.name, part })),
      );
    default:
      return [];
  }
}

/** Absent when nothing sets it. */
export function readDial({ dag, environment }: Setup, dial: Dial): Fact<number> | undefined {
  switch (dial.kind) {
    case 'setting':
      return environment.settings[settingFields[dial.name]];
    case 'dag':
      return dag[dagFields[dial.name]];
    case 'tasks':
      return dag.tasks.find(({ id }) => id === dial.tasks[0])?.[taskFields[dial.name]];
    case 'pool':
      return environment.pools.get(dial.name)?.size;
    case 'workers':
      return environment.workers.find(({ name }) => name === dial.name)?.[dial.part];
  }
}

export function turned({ dag, environment }: Setup, { dial, to }: Turn): Setup {
  const value = assumed(to, whatIf);
  switch (dial.kind) {
    case 'setting': {
      const settings = { ...environment.settings, [settingFields[dial.name]]: value };
      return { dag, environment: { ...environment, settings } };
    }
    case 'dag':
      return { dag: { ...dag, [dagFields[dial.name]]: value }, environment };
    case 'tasks': {
      const ids = new Set(dial.tasks);
      const tasks = dag.tasks.map((task) => (ids.has(task.id) ? { ...task, [taskFields[dial.name]]: value } : task));
      return { dag: { ...dag, tasks }, environment };
    }
    case 'pool': {
      const pool = {
        name: dial.name,
        includeDeferred: assumed(false),
        ...environment.pools.get(dial.name),
        size: value,
      };
      return { dag, environment: { ...environment, pools: new Map(environment.pools).set(dial.name, pool) } };
    }
    case 'workers': {
      const workers = environment.workers.map((set) => (set.name === dial.name ? { ...set, [dial.part]: value } : set));
      return { dag, environment: { ...environment, workers } };
    }
  }
}
