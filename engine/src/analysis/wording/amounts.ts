import { isExact, type Bounds } from '../../base/bounds';
import { numeral } from '../../base/text';

/** "16", "4 to 16", "at most 16", "4 or more", "unknown". */
export function amount(bounds: Bounds): string {
  const { lo, hi } = bounds;
  if (isExact(bounds)) return numeral(lo);
  if (hi === Infinity) return lo > 1 ? `${numeral(lo)} or more` : 'unknown';
  return lo > 1 ? `${numeral(lo)} to ${numeral(hi)}` : `at most ${numeral(hi)}`;
}

/** "up to 4 of 100 tasks". An exact peak is still a ceiling that a run may never touch, hence "up to". */
export function share(peak: Bounds, instances: Bounds): string {
  const tasks = (total: number): string => `${numeral(total)} ${total === 1 ? 'task' : 'tasks'}`;
  if (peak.hi === 0) return isExact(instances) && instances.lo > 0 ? `0 of ${tasks(instances.lo)}` : 'no tasks';
  if (peak.hi === Infinity && peak.lo <= 1) return 'an unknown number of tasks';
  const figure = isExact(peak) && peak.lo > 1 ? `up to ${numeral(peak.lo)}` : peak.hi === 1 ? '1' : amount(peak);
  if (isExact(instances) && instances.lo > 1) return `${figure} of ${tasks(instances.lo)}`;
  return `${figure} ${peak.hi === 1 ? 'task' : 'tasks'}`;
}

/** "up to 4 of 100 tasks at once", "1 of 7 tasks at a time". */
export function atOnce(peak: Bounds, instances: Bounds): string {
  return `${share(peak, instances)} ${peak.hi === 1 ? 'at a time' : 'at once'}`;
}

export function capitalised(sentence: string): string {
  return sentence.charAt(0).toUpperCase() + sentence.slice(1);
}
