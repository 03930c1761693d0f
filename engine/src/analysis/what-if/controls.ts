import { valueOf, type Fact } from '../../base/fact';
import { code } from '../../base/text';
import { keyOf, nameIn } from '../../facts/settings';
import { poolOfLimit, type Limit } from '../../model/capacity';
import { readDial, type Dial, type Setup, type Turn } from '../../model/dial';
import type { Answer } from '../answers/answer';
import { labelOf } from '../wording/limits';

/** A dial as the panel offers it. */
export interface Control {
  /** Outlives edits, so that a value that is being tried stays while the code is typed. */
  readonly key: string;
  readonly dial: Dial;
  readonly limit: Limit;
  readonly label: string;
  readonly value: Fact<number>;
}

/** For each limit of the DAG, the dials that really set it. */
export function controlsOf({ shown, capacity }: Answer): Control[] {
  const controls = capacity.limits.flatMap((limit) =>
    dialsOf(shown, limit).map(([dial, label]): Control => {
      const key = JSON.stringify([dial.kind, dial.name, 'part' in dial ? dial.part : limit.tasks?.[0]]);
      return { key, dial, limit, label, value: readDial(shown, dial) ?? limit.size };
    }),
  );
  return [...new Map(controls.map((control) => [control.key, control])).values()];
}

/** The wishes that differ from what is set. One for a control that is gone is dropped. */
export function turnsOf(
  controls: readonly Control[],
  wishes: Readonly<Record<string, number>> = {},
): (Turn & Control)[] {
  return controls.flatMap((control) => {
    const to = wishes[control.key];
    const isUsable = to !== undefined && Number.isSafeInteger(to) && to >= 1 && to !== valueOf(control.value);
    return isUsable ? [{ ...control, to }] : [];
  });
}

function dialsOf({ environment }: Setup, limit: Limit): [Dial, label: string][] {
  const { name, tasks = [] } = limit;
  const label = labelOf(limit, environment);
  const pool = poolOfLimit(name);
  if (pool !== undefined) return [[{ kind: 'pool', name: pool }, label]];
  switch (name) {
    case 'max_active_tasks':
    case 'max_active_runs': {
      const setting = { kind: 'setting', name: `core.${name}_per_dag` } as const;
      const isConfigured = limit.source === 'configuration' && limit.size.kind === 'declared';
      if (!isConfigured) return [[{ kind: 'dag', name }, label]];
      return [[setting, code(keyOf(nameIn(setting.name, environment.version) ?? setting.name))]];
    }
    case 'max_active_tis_per_dag':
    case 'max_active_tis_per_dagrun':
      return [[{ kind: 'tasks', name, tasks }, label]];
    case 'parallelism':
      return [[{ kind: 'setting', name: 'core.parallelism' }, limit.derivation ? `${label} of each scheduler` : label]];
    case 'workers':
      return environment.workers.flatMap((set, _, all): [Dial, string][] => {
        const which = all.length > 1 ? `${code(set.name)} ` : '';
        return [
          [{ kind: 'workers', name: set.name, part: 'count' }, `${which}workers`],
          [{ kind: 'workers', name: set.name, part: 'concurrency' }, `concurrency of each ${which}worker`],
        ];
      });
    default:
      return [];
  }
}
