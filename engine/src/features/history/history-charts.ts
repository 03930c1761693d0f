// A real night in the shapes that the page draws a simulated one from.
import { escapeControlCharacters, code, count } from '../../base/text';
import { second } from '../../base/time';
import { formatLimitName } from '../../rules';
import { peakRunningTasks, type RecordedStep, type ChartedTaskInstance } from '../../simulation';
import type { TimelineRow } from '../timelines/api';
import { computeTaskLoadOverTime } from '../timelines/task-load';
import { summariseWaitsByLimit } from '../timelines/wait-tally';
import type { TimelineView } from '../views/api';
import type { HistoryExplanation } from './api';
import { formatMoment, nameOfStep } from './history-wording';
import type { RealNight, StepWait } from './real-night';

const maxRowsBesideWait = 40;

export function chartWindow(
  night: RealNight,
  waitsOf: (step: RecordedStep) => readonly StepWait[],
): Pick<HistoryExplanation, 'load' | 'ceilings'> {
  const { steps, history, environment, attribution } = night;
  const stints = steps.flatMap((step) =>
    step.kind === 'pass' || step.kind === 'run' ? toStint(step, waitsOf(step), history.from, history.to) : [],
  );
  const parallelism = attribution.caps.filter(({ limit, size }) => limit === 'parallelism' && size < Infinity);
  return {
    load: computeTaskLoadOverTime(stints, environment, history.from, history.to - history.from).load,
    ceilings: parallelism.map(({ limit, size }) => ({ label: formatLimitName(limit, environment), size })),
  };
}

/** The step that waited, above those that held its limit meanwhile. Times count from when it began to wait. */
export function chartWait(night: RealNight, { step, cap }: StepWait): TimelineView {
  const { steps, history, environment, members, sources } = night;
  const origin = night.waitsOfStep(step)[0]?.start ?? history.from;
  const isHolder = (other: RecordedStep): boolean =>
    other !== step &&
    cap?.costs.has(other.chargedNode) === true &&
    (cap.per !== 'run' || other.run === step.run) &&
    other.queued < Math.min(step.start, history.to) &&
    other.end > origin;
  const holders = steps.filter(isHolder);
  const heldFor = ({ queued, end }: RecordedStep): number =>
    Math.min(end, step.start, history.to) - Math.max(queued, origin);
  const longest = holders.sort((a, b) => heldFor(b) - heldFor(a)).slice(0, maxRowsBesideWait);
  const shown = [step, ...longest.sort((a, b) => a.start - b.start)].map((each) => ({
    each,
    stint: toStint(each, night.waitsOfStep(each), origin, history.to),
  }));
  const rows = shown.map(({ each, stint: { start, end, waits } }): TimelineRow => {
    const site = members[each.member]?.writtenTask(each.instance?.task ?? '')?.site;
    return {
      label: escapeControlCharacters(`${each.dagRun.dag}: ${nameOfStep(each)}`),
      run: 0,
      instances: 1,
      at: site && sources.locate(site.nameAt),
      start: (start - origin) / second,
      end: (end - origin) / second,
      waits: waits.map(({ limit, length }) => ({ limit, length: length / second })),
      ...(each.kind === 'deferral' && { releasesSlot: true }),
    };
  });
  const which =
    holders.length > longest.length
      ? `the ${longest.length} of ${count(holders.length, 'holder')} that held it longest`
      : 'what held the limit';
  const stints = shown.map(({ stint }) => stint);
  return {
    headline: `From ${formatMoment(origin, history)} UTC: the wait of ${code(nameOfStep(step))} in ${code(step.dagRun.dag)}${holders.length > 0 ? `, and below it ${which}` : ''}.`,
    unit: 'seconds',
    length: rows[0]?.end ?? null,
    peak: peakRunningTasks(stints),
    rows,
    causes: summariseWaitsByLimit(stints, environment),
    assumptions: [],
    rowsLeftOut: 0,
  };
}

/** The part of the step between `from` and `to`. A chart draws its waits one after another, up to its start. */
function toStint(step: RecordedStep, all: readonly StepWait[], from: number, to: number): ChartedTaskInstance {
  const clamp = (time: number): number => Math.min(to, Math.max(from, time));
  const waits: ChartedTaskInstance['waits'][number][] = [];
  let room = clamp(step.start) - from;
  for (const wait of all.toReversed()) {
    const length = Math.min(room, wait.length);
    if (length > 0) waits.unshift({ limit: wait.limit, length });
    room -= length;
  }
  return { start: clamp(step.start), end: clamp(step.end), holdsSlot: step.kind === 'pass', waits };
}
