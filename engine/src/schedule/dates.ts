import { mapFact, placeOf, unknown, type Fact } from '../base/fact';
import type { Span } from '../base/span';
import { code } from '../base/text';
import { holds } from '../facts/behaviour';
import type { Dag } from '../model/dag';
import { argumentNamed } from '../model/datum';
import type { Environment } from '../model/environment';
import type { Instant } from '../model/schedule';
import { zoneNamed, type Zone } from './zone';

/** A start or end date, placed in time. */
export interface Boundary {
  readonly time: number;
  /** Where the clock was read, when the date changes from one parse to the next. */
  readonly movesWith?: Span;
}

/** The zone of the start date, or the configured one if that is naive or missing. */
export function zoneOfDag({ startDate, site }: Dag, environment: Environment): Fact<Zone> {
  return zoneOfDate(startDate, environment, site.nameAt);
}

/** Airflow raises each task's date to the DAG's own, then takes the earliest (`DAG._time_restriction`). */
export function startOf(dag: Dag, environment: Environment): Fact<Boundary> | undefined {
  const isDags = dag.startDate && holds('dagTakesStartDateFromDefaultArgs', environment.version);
  const dates = isDags ? [dag.startDate] : datesInForce(dag, 'startDate', environment).flatMap((date) => date ?? []);
  return extreme(dates, -1, dag, environment);
}

/** Runs go on while any task has no end date. */
export function endOf(dag: Dag, environment: Environment): Fact<Boundary> | undefined {
  const dates = datesInForce(dag, 'endDate', environment);
  return dates.every((date) => date !== undefined) ? extreme(dates, 1, dag, environment) : undefined;
}

export function boundaryOf(date: Fact<Instant>, environment: Environment, at: Span): Fact<Boundary> {
  const zone = zoneOfDate(date, environment, at);
  if (zone.kind === 'unknown') return zone;
  return mapFact(date, ({ wall, fold = false, movesWith }) => ({ time: zone.value.instantOf(wall, fold), movesWith }));
}

/** `at` stands in for the place of a name that is not written anywhere. */
export function zoneByName(name: Fact<string>, at: Span): Fact<Zone> {
  if (name.kind === 'unknown') return name;
  const zone = zoneNamed(name.value);
  if (zone) return { ...name, value: zone };
  const reason =
    name.value === 'system'
      ? 'The time zone is that of the machine that Airflow runs on.'
      : `${code(name.value)} is not a time zone that dagcap knows.`;
  return unknown({ affects: 'schedule', reason, at: name.at ?? at });
}

function zoneOfDate(date: Fact<Instant> | undefined, { settings }: Environment, at: Span): Fact<Zone> {
  if (date?.kind === 'unknown') return date;
  return zoneByName(
    date?.value.zone === undefined ? settings.defaultTimezone : { ...date, value: date.value.zone },
    at,
  );
}

/** A date in `default_args` reaches the timetable only through the tasks, and a task may set its own. */
function datesInForce(dag: Dag, key: 'startDate' | 'endDate', { version }: Environment): (Fact<Instant> | undefined)[] {
  const name = key === 'startDate' ? 'start_date' : 'end_date';
  const own = argumentNamed(dag.arguments, name);
  const isFromDefaultArgs = (!own || own.value.kind === 'none') && argumentNamed(dag.defaultArgs, name) !== undefined;
  if (dag[key] && !isFromDefaultArgs) return [dag[key]];

  const ofUnreadTasks = dag.gaps.some((gap) => gap.affects === 'tasks') ? [dag[key]] : [];
  const dates = [...new Set([...dag.tasks.map((task) => task[key] ?? dag[key]), ...ofUnreadTasks])];
  if (!holds('defaultArgsLoseFold', version)) return dates;
  return dates.map((date) =>
    date && placeOf(date) === placeOf(dag[key]) ? mapFact(date, (instant) => ({ ...instant, fold: false })) : date,
  );
}

/** The earliest date for -1 and the latest for 1; unknown if any of them is. */
function extreme(
  dates: readonly Fact<Instant>[],
  sign: 1 | -1,
  dag: Dag,
  environment: Environment,
): Fact<Boundary> | undefined {
  let best: Exclude<Fact<Boundary>, { kind: 'unknown' }> | undefined;
  for (const date of dates) {
    const boundary = boundaryOf(date, environment, dag.site.nameAt);
    if (boundary.kind === 'unknown') return boundary;
    if (!best || sign * boundary.value.time > sign * best.value.time) best = boundary;
  }
  return best;
}
