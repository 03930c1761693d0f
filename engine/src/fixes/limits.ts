import { relative } from 'node:path/posix';
import { valueOf } from '../base/fact';
import { code, count, numeral, printable, series } from '../base/text';
import { editPoolSize, editSetting, editValue } from '../deployment';
import { nameIn } from '../facts/settings';
import type { UsedName } from '../facts/settings-used';
import { poolOfLimit, type Limit } from '../model/capacity';
import type { Dag } from '../model/dag';
import type { Codebase } from './codebase';
import { poolCommand } from './pool-command';
import { together, type Proposal, type Way } from './proposal';
import { setDagArgument, setTaskArgument } from './set-argument';

export interface Raise {
  readonly limit: Limit;
  readonly to: number;
}

/** One limit's part of a proposal. `phrase` follows "Set". */
type Step = Pick<Proposal, 'ways' | 'intent' | 'followUp'> & { readonly phrase: string };

/** Limits that tie are raised together, since one alone would change nothing. */
export function raiseLimits(codebase: Codebase, dag: Dag, raises: readonly Raise[]): Proposal[] {
  const choices = raises.map((raise) => stepsFor(codebase, dag, raise));
  if (choices.some((steps) => steps.length === 0)) return [];
  const most = Math.max(0, ...choices.map((steps) => steps.length));
  // A pool that is too small for a task is worth growing even if another limit holds the peak.
  const outcome = raises.some((raise) => isTooSmall(dag, raise.limit)) ? [] : [{ kind: 'higher-peak', dag } as const];
  return Array.from({ length: most }, (_, rank): Proposal => {
    const steps = choices.flatMap((each) => each[rank] ?? each.at(-1) ?? []);
    const intents = steps.map(({ intent }) => intent);
    return {
      title: `Set ${series(steps.map(({ phrase }) => phrase))}`,
      ways: together(steps.map(({ ways }) => ways)),
      intent: {
        effects: [...intents.flatMap(({ effects }) => effects), ...outcome],
        dagArguments: intents.flatMap(({ dagArguments = [] }) => dagArguments),
        taskArguments: intents.flatMap(({ taskArguments = [] }) => taskArguments),
        scope: [{ dag }],
      },
      safety: 'decision',
      followUp: steps.find(({ followUp }) => followUp)?.followUp,
    };
  });
}

function isTooSmall({ tasks }: Dag, { name, size }: Limit): boolean {
  const members = tasks.filter(({ pool }) => poolOfLimit(name) === valueOf(pool));
  return members.some(({ poolSlots }) => (valueOf(poolSlots) ?? 0) > (valueOf(size) ?? Infinity));
}

/** The alternatives, best first. */
function stepsFor(codebase: Codebase, dag: Dag, { limit, to }: Raise): Step[] {
  const { name } = limit;
  const { schedulers, workers } = codebase.environmentOf(dag);
  const pool = poolOfLimit(name);
  if (pool !== undefined) return resized(codebase, dag, pool, to);
  switch (name) {
    case 'max_active_tasks': {
      const isConfigured = limit.source === 'configuration' && limit.size.kind === 'declared';
      const forAll = isConfigured ? configured(codebase, dag, 'core.max_active_tasks_per_dag', to) : [];
      return [...forAll, inCode(setDagArgument(codebase, [dag], { name, value: to }))];
    }
    case 'max_active_tis_per_dag':
    case 'max_active_tis_per_dagrun': {
      const ids = new Set(limit.tasks);
      const tasks = dag.tasks.filter(({ id }) => ids.has(id)).map((task) => ({ dag, task }));
      return [inCode(setTaskArgument(codebase, tasks, { name, value: to }))];
    }
    case 'parallelism':
      return configured(codebase, dag, 'core.parallelism', Math.ceil(to / (valueOf(schedulers) ?? 1)));
    case 'workers': {
      // With several sets of workers, which one to grow is a choice about machines.
      const [only, another] = workers;
      const replicas = only?.executor === 'celery' && !another ? valueOf(only.count) : undefined;
      if (!only || !replicas) return [];
      // A flag or an autoscale range beats the setting.
      const each = Math.ceil(to / replicas);
      const edits = editValue(codebase.files, only.concurrency, each);
      if (!edits) return configured(codebase, dag, 'celery.worker_concurrency', each);
      return [
        {
          phrase: `each worker's concurrency to ${numeral(each)}${placeOf(codebase, edits)}`,
          ways: [edits],
          intent: { effects: [] },
        },
      ];
    }
    default:
      return [];
  }
}

function inCode({ title, ways, intent }: Proposal): Step {
  return { phrase: title.replace(/^Set /, ''), ways, intent };
}

function configured(codebase: Codebase, dag: Dag, setting: UsedName, value: number): Step[] {
  const environment = codebase.environmentOf(dag);
  const edits = editSetting(environment, codebase.files, setting, value) ?? [];
  const key = (nameIn(setting, environment.version) ?? setting).replace(/^\w+\./, '');
  const phrase = `${code(key)} to ${numeral(value)}${placeOf(codebase, edits)}`;
  return edits.length === 0 ? [] : [{ phrase, ways: [edits], intent: { effects: [] } }];
}

function resized(codebase: Codebase, dag: Dag, pool: string, slots: number): Step[] {
  const environment = codebase.environmentOf(dag);
  const edits = editPoolSize(environment, codebase.files, pool, slots) ?? [];
  const step: Step = {
    phrase: `pool ${code(pool)} to ${count(slots, 'slot')}${placeOf(codebase, edits)}`,
    ways: [edits],
    intent: { effects: [{ kind: 'pool-size', dag, pool, slots }] },
    followUp: {
      message: `Airflow keeps pools in its database, so resize ${code(pool)} there too.`,
      command: poolCommand(environment, pool, slots),
    },
  };
  return edits.length === 0 ? [] : [step];
}

function placeOf({ root }: Codebase, [edit]: Way): string {
  return edit ? ` in ${printable(relative(root, edit.at.file))}` : '';
}
