import { sum } from '../../base/collections';
import { formatSimulatedTime } from '../../base/durations';
import { code, count, formatNumber } from '../../base/text';
import { day, hour, second } from '../../base/time';
import { isPoolLimitName, type LimitName } from '../../model/capacity';
import { formatRoundedDuration } from '../../wording/amounts';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import { keepDayForPlan } from '../planning/day-to-plan';
import { describeRunAgainstDeadline } from '../planning/deadline-plan';
import { daysToJudgeDeadlines, findTightestRun, listStatedDeadlines } from '../planning/deadline-runs';
import type { DaySimulationResult } from '../timelines/api';
import { findWaitsBehindOthers } from '../timelines/contention';
import { loadStepLength, playDays, simulateDay, type DagsToSimulate } from '../timelines/simulate-day';
import { simulatePeriod } from '../timelines/simulate-period';
import { defaultTaskDurationSeconds, maxSimulatedInstances } from '../timelines/simulation-setup';
import { computeTaskLoadOverTime } from '../timelines/task-load';
import { toLimitSliderView } from '../what-if/sliders';
import { tryValuesOnWorkspace } from '../what-if/workspace-trial';
import { buildLinkGraphNodes } from './link-graph';
import type { DaySummaryFigures, DayView, WeekView, WorkspaceViewRequest } from './workspace-api';

const daysPerWeek = 7;
/** In a jam each DAG waits behind most others, so whole lists would grow with the square of their number. */
const maxDagsNamedBehind = 50;

export function buildDayView(workspace: AnalysisWorkspace, request: WorkspaceViewRequest): DayView {
  const { sliders, written, tried } = tryValuesOnWorkspace(workspace, request);
  const period = { duration: request.duration, date: request.date };
  const played = playDays(workspace, period, tried);
  const simulated = simulateDay(workspace, period, tried, played);
  const waitedFor = new Set(simulated.load.waiting.map(({ limit }) => limit));
  const deadlines = judgeStatedDeadlines(workspace, tried, simulated, request.duration);
  const problem = describeWorstProblem(simulated, deadlines, request.duration);
  if (problem !== undefined && tried === written) {
    const { dags, environment } = written;
    const start = played.midnight;
    keepDayForPlan({ dags, environment, start, end: start + day, duration: request.duration }, played.period);
  }
  return {
    ...simulated,
    contention: simulated.contention.map((wait) => ({
      ...wait,
      behind: request.namesEveryDag ? wait.behind : wait.behind.slice(0, maxDagsNamedBehind),
      otherDagCount: wait.behind.length,
    })),
    problem,
    deadlines,
    // One DAG's demand says little of what all of them need together.
    controls: sliders.map((slider) =>
      toLimitSliderView(slider, written.environment, waitedFor.has(slider.limit.name) ? 4 : 2),
    ),
    figures: summariseDay(simulated),
    before: tried === written ? undefined : summariseDay(simulateDay(workspace, period, written)),
    links: buildLinkGraphNodes(workspace.sources, written.dags),
  };
}

export function buildWeekView(workspace: AnalysisWorkspace, request: WorkspaceViewRequest): WeekView {
  const { tried } = tryValuesOnWorkspace(workspace, request);
  const { period, midnight } = playDays(
    workspace,
    { duration: request.duration, date: request.date, days: daysPerWeek },
    tried,
  );
  const instances = period.history.tasks.instances();
  const { load } = computeTaskLoadOverTime(instances, tried.environment, midnight, daysPerWeek * day, loadStepLength);
  const shared = load.waiting.filter(({ limit }) => limit && isSharedByDags(limit));
  const waiting = load.running.map((_, step) => sum(shared.map(({ tasks }) => tasks[step] ?? 0)));
  const stepsPerHour = hour / second / load.step;
  const dateAfter = (days: number): string =>
    new Date(midnight + days * day).toISOString().slice(0, 'YYYY-MM-DD'.length);
  const days = Array.from({ length: daysPerWeek }, (_day, index) => ({
    date: dateAfter(index),
    hours: Array.from({ length: day / hour }, (_hour, ofDay) => {
      const first = ((index * day) / hour + ofDay) * stepsPerHour;
      const most = (levels: readonly number[]): number => Math.max(...levels.slice(first, first + stepsPerHour));
      return { running: most(load.running), waiting: most(waiting) };
    }),
  }));
  const [worst] = findWaitsBehindOthers(period.history, midnight);
  const worstDay = Math.floor(((worst?.longest.start ?? midnight) - midnight) / day);
  return { days, worstDate: days[worstDay]?.date ?? dateAfter(0) };
}

function judgeStatedDeadlines(
  { sources }: AnalysisWorkspace,
  { deployment, dags, environment }: DagsToSimulate,
  { date }: DaySimulationResult,
  duration: number | undefined,
): DayView['deadlines'] {
  const stated = listStatedDeadlines(deployment).filter(({ dag }) => dags.some(({ id }) => id === dag));
  if (stated.length === 0) return [];
  const start = Date.parse(date);
  const simulated = simulatePeriod(dags, environment, {
    start,
    end: start + daysToJudgeDeadlines * day,
    duration,
    maxInstances: maxSimulatedInstances.command,
    isCancelled: sources.host.isCancelled,
  });
  return stated.map((deadline) => {
    const run = findTightestRun(simulated, deadline);
    return { sentence: describeRunAgainstDeadline(deadline, run), isMet: run?.isMet ?? null };
  });
}

function isSharedByDags(limit: LimitName): boolean {
  return isPoolLimitName(limit) || limit === 'parallelism' || limit === 'workers' || limit === 'executor';
}

function describeWorstProblem(
  simulated: DaySimulationResult,
  deadlines: DayView['deadlines'],
  duration = defaultTaskDurationSeconds,
): string | undefined {
  const { seconds, assumptions, contention, hasKnownDurations } = simulated;
  // A day on which some run never ends says so in its first note.
  if (seconds === null) return assumptions[0];
  const given = hasKnownDurations ? '' : `, if each task takes ${formatRoundedDuration(duration)}`;
  const missed = deadlines.find(({ isMet }) => isMet === false);
  if (missed) return missed.sentence.replace(/\.$/, `${given}.`);
  const [worst] = contention;
  if (!worst) return undefined;
  const others = contention.filter(({ limit }) => limit === worst.limit).length - 1;
  const [wait, from] = [formatRoundedDuration(worst.longest), formatSimulatedTime(worst.from, simulated)];
  return others > 0
    ? `${count(others + 1, 'DAG')} wait behind others for ${worst.label}, the longest for ${wait} from ${from} UTC${given}.`
    : `${code(worst.dag)} waits ${wait} behind other DAGs for ${worst.label}, from ${from} UTC${given}.`;
}

function summariseDay({ contention, peak, seconds }: DaySimulationResult): DaySummaryFigures {
  const [worst] = contention;
  return {
    longestWait: seconds === null ? 'a run never ends' : worst ? formatRoundedDuration(worst.longest) : 'none',
    waitingDags: formatNumber(new Set(contention.map(({ dag }) => dag)).size),
    peak: formatNumber(peak),
  };
}
