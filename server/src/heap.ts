import { setFlagsFromString } from 'node:v8';

const limitedGrowthPercent = 15;
const growthPercentWhileSimulating = 100;
let isGrowthLimited = false;

/** 0 leaves it to V8. */
const setGrowthPercent = (percent: number): void => setFlagsFromString(`--heap-growing-percent=${percent}`);

/**
 * Left alone on a machine with much memory, V8 lets the heap grow to four times what is in use. Call this only once
 * start-up is over: after any change of flags V8 refuses saved code, even that of Node's own modules.
 */
export function limitHeapGrowth(): void {
  if (!isGrowthLimited) setGrowthPercent(limitedGrowthPercent);
  isGrowthLimited = true;
}

/** A simulation makes so much garbage that under the usual limit it would take twice as long. */
export function withRoomToSimulate<T>(simulate: () => T): T {
  if (!isGrowthLimited) return simulate();
  setGrowthPercent(growthPercentWhileSimulating);
  try {
    return simulate();
  } finally {
    setGrowthPercent(limitedGrowthPercent);
  }
}

/** Saves compiled code under the flags that the next run starts with. */
export function withHeapGrowthAsAtStart(save: () => void): void {
  if (isGrowthLimited) setGrowthPercent(0);
  save();
  if (isGrowthLimited) setGrowthPercent(limitedGrowthPercent);
}
