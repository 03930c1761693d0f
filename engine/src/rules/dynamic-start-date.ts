import { valueOf } from '../base/fact';
import { code } from '../base/text';
import { minute } from '../base/time';
import { holds } from '../facts/behaviour';
import { describeLength, periodOf, type Timed } from '../schedule';
import type { Rule } from './rule';
import { placeOfDag, placeOfValue, relatedTo } from './shared/places';
import { recurringTimetableOf } from './shared/timing';

const hour = 60 * minute;
const day = 24 * hour;

export const dynamicStartDate: Rule = {
  id: 'dynamic-start-date',
  severity: 'warning',
  summary: '`start_date` moves with the clock.',
  *checkDag(deployed, { now }) {
    const { dag, environment } = deployed;
    const start = valueOf(dag.startDate);
    if (!start?.movesWith) return;
    const timetable = recurringTimetableOf(deployed);
    const movesDaily = !followsClock(start.wall, now);
    const draft = {
      ...placeOfValue(dag.startDate, placeOfDag(dag)),
      related: [
        { at: start.movesWith, message: 'The clock is read here.' },
        ...relatedTo(dag.schedule, 'The schedule.'),
      ],
    };
    const moves = `${code('start_date')} moves with the clock`;

    const period = timetable && outrunPeriod(timetable, start.wall, now);
    if (period !== undefined) {
      yield {
        ...draft,
        message: `No run is ever scheduled: ${moves}, so the first interval of ${describeLength(period)} never ends.`,
      };
    } else if (!movesDaily && holds('startDateIsPartOfDagVersion', environment.version)) {
      yield { ...draft, message: `Every parse stores a new version of the DAG: ${moves}.` };
    } else if (valueOf(timetable?.catchup) === true && dag.catchup) {
      yield { ...draft, severity: 'hint', message: `Catch-up never reaches runs that were missed for long: ${moves}.` };
    }
  },
};

/**
 * Whether the date differs at every parse. One that is worked out from `days_ago` or `today` moves once a day,
 * and shows it by having lost the clock's seconds, or when the clock has none, its minutes or its time of day.
 */
function followsClock(wall: number, now: number): boolean {
  const unit = [minute, hour].find((each) => now % each !== 0);
  return unit ? wall % unit !== 0 : wall % day !== 0 && (wall - now) % day === 0;
}

/** The shortest interval, when the start date never falls that far behind the clock. */
function outrunPeriod(timetable: Timed, wall: number, now: number): number | undefined {
  const [start, period] = [valueOf(timetable.start), periodOf(timetable)?.lo];
  if (valueOf(timetable.style) !== 'interval' || start === undefined || period === undefined) return undefined;
  const lag = now - start.time;
  const untilMidnight = day - ((wall + lag) % day);
  const neverEnds = followsClock(wall, now) ? lag < period : lag + untilMidnight <= period;
  return neverEnds ? period : undefined;
}
