import { isExact } from '../../base/bounds';
import { series } from '../../base/text';
import { nameOfLimit } from '../../rules';
import type { Answer } from '../answers/answer';
import { atOnce, capitalised } from './amounts';
import { limitNamed, originOf } from './limits';
import type { Voice } from './voice';

const maxNamed = 3;

/** "Up to 4 of 100 tasks at once: `max_active_tasks` (airflow.cfg:5)". */
export function headline(answer: Answer, voice: Voice): string {
  const [fault] = answer.faults;
  if (fault)
    return `No tasks run: Airflow ${answer.shown.environment.version} fails to import this file (${voice(fault.at)})`;
  return `${capitalised(atOnce(answer.peak, answer.instances))}: ${cause(answer, voice)}`;
}

/** What holds the peak where it is, and what leaves it open. */
export function cause(answer: Answer, voice: Voice): string {
  const bound = answer.binding.length > 0 ? bindingLimits(answer, voice) : undefined;
  if (isExact(answer.peak)) return bound ?? 'no limit binds';
  const [gap] = answer.gaps.filter(({ affects }) => affects !== 'schedule');
  const open = gap
    ? `depends on ${voice(gap.at)}`
    : answer.byRelease.length > 0
      ? 'depends on the Airflow version'
      : undefined;
  if (bound === undefined) return open ?? 'no limit binds';
  return open === undefined ? bound : `${bound}; ${open}`;
}

export function bindingLimits({ binding, capacity, shown }: Answer, voice: Voice): string {
  const named = binding.slice(0, maxNamed).map((name) => {
    const limit = limitNamed(capacity.limits, name);
    return nameOfLimit(name, shown.environment) + (limit ? ` (${originOf(limit.size, voice)})` : '');
  });
  return series(binding.length > maxNamed ? [...named, `${binding.length - maxNamed} more`] : named);
}
