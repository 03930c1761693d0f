import { valueOf, type Fact } from '../../base/fact';
import { code } from '../../base/text';
import { keyOf, nameIn } from '../../facts/settings';
import type { Limit } from '../../model/capacity';
import { dialsOf, readDial, type Dial, type Turn } from '../../model/dial';
import type { Environment } from '../../model/environment';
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
    dialsOf(limit, shown.environment)
      .slice(0, limit.name === 'workers' ? undefined : 1)
      .map((dial): Control => {
        const label = labelOfDial(dial, limit, shown.environment);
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

function labelOfDial(dial: Dial, limit: Limit, environment: Environment): string {
  if (dial.kind === 'workers') {
    const which = environment.workers.length > 1 ? `${code(dial.name)} ` : '';
    return dial.part === 'count' ? `${which}workers` : `concurrency of each ${which}worker`;
  }
  if (dial.kind !== 'setting') return labelOf(limit, environment);
  const name = code(keyOf(nameIn(dial.name, environment.version) ?? dial.name));
  return limit.name === 'parallelism' && limit.derivation ? `${name} of each scheduler` : name;
}
