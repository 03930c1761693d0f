import { capacityOf } from '..';
import { buildProblem } from '../../limits';
import { dagOf, environmentOf, type Sketch } from '../../limits/testing/models';

export function problemOf(sketch: Sketch, runs = 1) {
  return buildProblem(dagOf(sketch), environmentOf(sketch), runs);
}

export function solve(sketch: Sketch, runs = 1) {
  return capacityOf(problemOf(sketch, runs));
}

/** The answer in a line, such as `4 by max_active_tasks, scheduled` or `1-16 by graph`. */
export function answer(sketch: Sketch, runs = 1): string {
  const { peak, binding, waitsAs } = solve(sketch, runs);
  const range = peak.lo === peak.hi ? peak.lo : `${peak.lo}-${peak.hi}`;
  return `${range} by ${binding.toSorted().join(' and ') || 'graph'}${waitsAs ? `, ${waitsAs}` : ''}`;
}
