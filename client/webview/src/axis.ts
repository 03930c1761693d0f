import { numeral } from '../../../engine/src/base/text';
import { spanText, timeOfDay } from '../../../server/src/clock';
import type { Timeline } from '../../../server/src/protocol';

/** What a time axis counts: waves, seconds from the start, or seconds after midnight. */
export type AxisUnit = Timeline['unit'] | 'day';

export const tickText: Record<AxisUnit, (time: number) => string> = {
  waves: numeral,
  seconds: spanText,
  day: timeOfDay,
};

const pixelsPerTick = 70;
const roundSeconds = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];

/** Round times from 0 to `length`, as many as fit in `width` pixels. */
export function ticksOf(length: number, width: number, unit: AxisUnit): number[] {
  const least = length / Math.max(1, width / pixelsPerTick);
  const decimal = (one: number): number =>
    [1, 2, 5, 10]
      .map((digit) => one * digit * 10 ** Math.max(0, Math.floor(Math.log10(least / one))))
      .find((step) => step >= least) ?? length;
  const step = unit === 'waves' ? decimal(1) : (roundSeconds.find((each) => each >= least) ?? decimal(86_400));
  return Array.from({ length: Math.floor(length / step) + 1 }, (_, index) => index * step);
}
