import { valueOf } from '../base/fact';
import { code } from '../base/text';
import { holds } from '../facts/behaviour';
import { describeLength, periodOf, type Timed } from '../schedule';
import type { Rule } from './rule';
import { placeOfDag, placeOfValue, relatedTo } from './shared/places';
import { recurringTimetableOf } from './shared/timing';

const day = 86_400_000;

export const dynamicStartDate: Rule = {
  id: 'dynamic-start-date',
  severity: 'warning',
  summary: '`start_date` moves with the clock.',
  *checkDag(deployed, { now }) {
    const { dag, environment } = deployed;
    const start = valueOf(dag.startDate);
    if (!start?.movesWith) return;
    const timetable = recurringTimetableOf(deployed);
    // `days_ago` and `today` give a midnight, which moves once a day and not at every parse.
    const movesDaily = start.wall % day === 0;
    const draft = {
      ...placeOfValue(dag.startDate, placeOfDag(dag)),
      related: [
        { at: start.movesWith, message: 'The clock is read here.' },
        ...relatedTo(dag.schedule, 'The schedule.'),
      ],
    };
    const moves = `${code('start_date')} moves with the clock`;

    const period = timetable && outrunPeriod(timetable, now, movesDaily);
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

/** The shortest interval, when the start date never falls that far behind the clock. */
function outrunPeriod(timetable: Timed, now: number, movesDaily: boolean): number | undefined {
  const [start, period] = [valueOf(timetable.start), periodOf(timetable)?.lo];
  if (valueOf(timetable.style) !== 'interval' || start === undefined || period === undefined) return undefined;
  const lag = now - start.time;
  const neverEnds = movesDaily ? (Math.floor(lag / day) + 1) * day <= period : lag < period;
  return neverEnds ? period : undefined;
}
