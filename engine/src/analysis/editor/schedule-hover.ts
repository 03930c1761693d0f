import { DateTime } from 'luxon';
import { valueOf, type Fact } from '../../base/fact';
import { code, count } from '../../base/text';
import { minute } from '../../base/time';
import type { DeployedDag } from '../../rules/deployed-dag';
import { describeSchedule, nextRuns, runsDue, timetableOf, type ScheduledRun, type Timed } from '../../schedule';
import { gapSentence } from '../wording/advice';
import { originOf } from '../wording/limits';
import type { Voice } from '../wording/voice';
import { paragraphs, table } from './markdown';

const shownRuns = 3;

/** The schedule in words, what unpausing does, and the first runs with their dates. */
export function scheduleHover(deployed: DeployedDag, now: number, voice: Voice): string {
  const { dag, environment } = deployed;
  const timetable = timetableOf(dag, environment);
  if (timetable.kind === 'unknown')
    return paragraphs('**The schedule is not known.**', gapSentence(timetable.gap, voice));
  if (timetable.kind === 'invalid') return paragraphs('**Airflow refuses this schedule.**', timetable.reason);
  const title = `**${describeSchedule(timetable) ?? 'On a timetable'}.**`;
  if (timetable.kind !== 'timed') return paragraphs(title, `With no time schedule there is nothing to catch up on.`);

  const due = runsDue(dag, environment, now);
  return paragraphs(
    title,
    due && onUnpause(due, timetable, deployed, voice),
    runsTable(nextRuns(dag, environment, now, shownRuns), timetable, now),
    valueOf(timetable.catchup) === false && timetable.pace.value.kind !== 'once' ? doubleRun(deployed) : undefined,
  );
}

function onUnpause(due: Fact<number>, { catchup }: Timed, { maxActiveRuns }: DeployedDag, voice: Voice): string {
  if (due.kind === 'unknown') return `How many runs start on unpause is not known. ${gapSentence(due.gap, voice)}`;
  const setting =
    catchup.kind === 'unknown' ? '' : `Catch-up is ${catchup.value ? 'on' : 'off'} (${originOf(catchup, voice)}). `;
  if (due.value === 0) return `${setting}If first enabled now, no run starts at once.`;
  const pace = maxActiveRuns !== undefined && due.value > maxActiveRuns ? `, ${maxActiveRuns} at a time` : '';
  return `${setting}If first enabled now, **${count(due.value, 'run')}** ${due.value === 1 ? 'is' : 'are'} due${pace}.`;
}

function runsTable(runs: readonly ScheduledRun[], timetable: Timed, now: number): string {
  const zone = valueOf(timetable.zone)?.name ?? 'UTC';
  const format = (time: number): string =>
    DateTime.fromMillis(time, { zone }).toFormat(time % minute === 0 ? 'yyyy-MM-dd HH:mm' : 'yyyy-MM-dd HH:mm:ss');
  const rows = runs.map(({ runAt, logicalDate }) => [
    runAt <= now ? 'on unpause' : format(runAt),
    format(logicalDate),
    runAt === logicalDate ? 'empty' : `to ${format(runAt)}`,
  ]);
  return table(
    [`Starts (${zone.toUpperCase() === 'UTC' ? 'UTC' : code(zone)})`, 'Logical date', 'Data interval'],
    rows,
  );
}

function doubleRun({ maxActiveRuns }: DeployedDag): string {
  const causes =
    'a manual trigger also unpauses the DAG, and after downtime the run that was pending is made beside the latest';
  return maxActiveRuns === 1
    ? `Two runs can still be due together: ${causes}. \`max_active_runs=1\` only puts them in a row.`
    : `Two runs can still start together: ${causes}. \`max_active_runs=1\` would only put them in a row.`;
}
