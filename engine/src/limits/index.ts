/**
 * Turns a DAG and its environment into a `Problem`: a graph of waits, and caps that running tasks use up.
 * Every limit of Airflow is encoded here, once. It never searches, and never knows how long a task takes.
 */
export type { Backlog, BlindSpot } from './blind-spot';
export { buildProblem } from './build';
export { buildFleet, letsGo, type Fleet, type Member } from './fleet';
export { knownBugsOf } from './known-bugs';
export { inOrder } from './order';
export * from './problem';
export { Usage, type Instance } from './usage';
