import { valueOf } from '../../base/fact';
import { timetableOf, type Timed } from '../../schedule';
import type { DeployedDag } from '../deployed-dag';

/** The timetable of a DAG whose runs come again and again as time passes. */
export function recurringTimetableOf({ dag, environment }: DeployedDag): Timed | undefined {
  const timetable = timetableOf(dag, environment);
  return timetable.kind === 'timed' && ['cron', 'delta', 'events'].includes(timetable.pace.value.kind)
    ? timetable
    : undefined;
}

export function catchesUp(deployed: DeployedDag): boolean {
  return valueOf(recurringTimetableOf(deployed)?.catchup) === true;
}

/** An end date, or a start date that moves, may leave only a few runs to catch up on. */
export function hasOpenCatchup(deployed: DeployedDag): boolean {
  const timetable = valueOf(deployed.dag.catchup) ? recurringTimetableOf(deployed) : undefined;
  const start = valueOf(timetable?.start);
  return start !== undefined && !start.movesWith && !timetable?.end;
}

/** Equal for DAGs whose runs start together, which a DAG without a time schedule does only with itself. */
export function startKeyOf(deployed: DeployedDag): string {
  const { schedule, startDate, id, file } = deployed.dag;
  const [value, start] = [valueOf(schedule), valueOf(startDate)];
  if (value?.kind === 'delta' && start) return JSON.stringify([value, start.wall, start.zone]);
  return value?.kind === 'cron' || value?.kind === 'cron-timetable' ? JSON.stringify(value) : `${file} ${id}`;
}
