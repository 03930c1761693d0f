/**
 * What a DAG's schedule means in one Airflow release: when its runs come, how they are dated, and how many are due
 * when it is first enabled. It never knows which runs exist already, and never reads the clock.
 * Times are milliseconds since the epoch and lengths are milliseconds.
 */
export { describeLength, describeSchedule } from './describe';
export { hasEmptyIntervals, overnightGap, periodOf } from './period';
export { nextRuns, runsDue, timetableStep } from './runs';
export type { ScheduledRun, Successor } from './successor';
export { timetableOf, type Timed, type Timetable } from './timetable';
