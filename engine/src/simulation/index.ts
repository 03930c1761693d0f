/**
 * Plays a `Fleet` through time, admitting tasks in the scheduler's order, and records what each waited for.
 * It adds only time and order to what `limits/` says, and knows no setting by name. No task fails, and the scheduler
 * takes no time.
 */
export { highestOf, levelsOf, peakOf, runningLevelsOf, waitIntervals, type Level } from './load';
export { simulate, stepsPerInstance, type Demand, type History, type Stint } from './simulator';
