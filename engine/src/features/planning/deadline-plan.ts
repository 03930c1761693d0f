import { uniqueBy } from '../../base/collections';
import { formatTimeOfDay } from '../../base/durations';
import { factValue } from '../../base/fact';
import { code, formatNumber } from '../../base/text';
import { minute, second } from '../../base/time';
import { findSmallestSufficientSize } from '../../capacity';
import type { Dag } from '../../model/dag';
import { formatDeadlineTime, type Deadline } from '../../model/deadline';
import { settingsBehindLimit } from '../../model/limit-setting';
import { isPerTaskLimitName } from '../../model/scheduling-fields';
import { formatLimitName } from '../../rules';
import { formatRoundedDuration } from '../../wording/amounts';
import { bindToEnvironment } from '../../workspace/answers/bind-to-environment';
import { dagDefinitionSpan } from '../../workspace/answers/definition-spans';
import type { SimulatedPeriod } from '../timelines/simulate-period';
import { listAdjustableSharedLimits, type AdjustableLimit } from './adjustable-limits';
import type { DeadlineChainStep, DeadlineVerdict, PlannedPriorityChange } from './api';
import { findTightestRun, traceDecidingChain, type RunAgainstDeadline } from './deadline-runs';
import { findShortfalls, meetsGoal, type PlanGoal } from './goal';
import { findLeastLimits, type FoundChanges } from './sizing';
import { describeScheduleMoves, formatShiftedSchedules, groupTiedDags, movedScheduleNote } from './tied-dags';
import type { TrialSimulator } from './trial-simulator';

/** The first that is enough: a higher priority, which is free; higher limits; an earlier start, which the input may not allow. */
export function findCheapestChangeForDeadlines(trials: TrialSimulator, goal: PlanGoal): FoundChanges {
  const { setup } = trials.baseline;
  const missed = goal.deadlines
    .flatMap((each) => findTightestRun(trials.baseline, each) ?? [])
    .filter((run) => !run.isMet);
  const members = missed.flatMap(({ run }) =>
    [run, ...traceDecidingChain(trials.baseline, run)].map(({ member }) => member),
  );
  const onChains = [...new Set(members)].flatMap((member) => setup.dags[member] ?? []);
  const byPriority = findLeastPriority(trials, onChains, goal);
  if (byPriority) return byPriority;
  const limits = listAdjustableSharedLimits(trials.baseline);
  const own = onChains.flatMap((dag) => listAdjustableDagLimits(trials, dag));
  const isGuard = ({ setting }: AdjustableLimit): boolean => setting.kind === 'tasks' || setting.kind === 'pool';
  const all = [...own, ...limits];
  const byLimits = findLeastLimits(trials, [...all.filter(isGuard), ...all.filter((each) => !isGuard(each))], goal);
  if (meetsGoal(byLimits.proof, goal)) return byLimits;
  const notes = ['No higher limit or priority is enough.'];
  const byStart = findLeastEarlierStart(trials, onChains, goal);
  return { ...(byStart ?? byLimits), notes: [...notes, ...(byStart ?? byLimits).notes] };
}

function findLeastPriority(trials: TrialSimulator, onChains: readonly Dag[], goal: PlanGoal): FoundChanges | undefined {
  trials.step = 'Trying priorities';
  const { setup, history } = trials.baseline;
  const waiting = new Set(
    Array.from(history.tasks.sharedWaitsOfEachPass(), ([{ record }]) => setup.dags[record.member]),
  );
  const dags = onChains.filter((dag) => waiting.has(dag));
  const toSet = (dag: Dag, weight: number): string => `priority_weight:${dag.id}=${weight}`;
  const isEnough = (some: readonly Dag[], weight: number): boolean =>
    trials.simulateIfEnough(
      some.map((dag) => toSet(dag, weight)),
      goal,
    ) !== undefined;
  const enough = 1 + setup.fleet.members.flatMap(({ priorities }) => priorities).reduce((a, b) => Math.max(a, b), 1);
  if (dags.length === 0 || !isEnough(dags, enough)) return undefined;
  const needed = dags.reduce((kept, dag) => {
    const fewer = kept.filter((other) => other !== dag);
    return isEnough(fewer, enough) ? fewer : kept;
  }, dags);
  const to = findSmallestSufficientSize({ tooFew: 1, enough, likely: enough }, (weight) => isEnough(needed, weight));
  const changes = needed.map((dag): PlannedPriorityChange => ({
    limit: 'priority_weight',
    dag: dag.id,
    to,
    sentence: `Set ${code('priority_weight')} to ${formatNumber(to)} on the tasks of ${code(dag.id)}, so that they get free slots first.`,
    set: [toSet(dag, to)],
    at: trials.workspace.sources.locate(dagDefinitionSpan(dag)),
  }));
  return { changes, isExhaustive: true, notes: [] };
}

/** `max_active_runs` is left alone: whether runs may overlap is a matter of what the DAG does. */
function listAdjustableDagLimits({ baseline, workspace }: TrialSimulator, dag: Dag): AdjustableLimit[] {
  const { environment } = baseline.setup;
  const { limits } = bindToEnvironment(dag, environment, workspace.sources.host.isCancelled).capacity(1);
  return limits.flatMap((limit) => {
    const [setting, from] = [settingsBehindLimit(limit, environment).at(-1), factValue(limit.size)];
    const isAdjustable = limit.name === 'max_active_tasks' || isPerTaskLimitName(limit.name);
    return isAdjustable && setting && from !== undefined && from < Infinity
      ? [{ limit: limit.name, setting, dag, from, origin: limit.size, step: 1, canShrink: false }]
      : [];
  });
}

function findLeastEarlierStart(
  trials: TrialSimulator,
  onChains: readonly Dag[],
  goal: PlanGoal,
): FoundChanges | undefined {
  trials.step = 'Trying earlier starts';
  const { graph, setup } = trials.baseline;
  const groups = groupTiedDags(graph, setup.environment, trials.midnight).filter(({ dags }) =>
    dags.some((dag) => onChains.includes(dag)),
  );
  const changes: ReturnType<typeof describeScheduleMoves> = [];
  for (const group of groups) {
    const lateness = (minutes: number): number => {
      const set = formatShiftedSchedules(group, -minutes);
      if (!set) return minute;
      const shortfalls = findShortfalls(trials.simulate([...changes.flatMap((change) => change.set), ...set]), goal);
      return Math.max(...group.dags.map(({ id }) => shortfalls.get(id) ?? 0));
    };
    let [tooFew, enough] = [0, 0];
    for (let late; enough <= group.maxEarlierShift && (late = lateness(enough)) > 0;)
      [tooFew, enough] = [enough, enough + Math.ceil(late / minute)];
    if (enough > group.maxEarlierShift) return undefined;
    const least = findSmallestSufficientSize({ tooFew, enough, likely: enough }, (minutes) => lateness(minutes) === 0);
    changes.push(...describeScheduleMoves(trials.workspace.sources, group, -least));
  }
  const notes = ['Check that the input is there at the earlier time.', movedScheduleNote];
  return changes.length > 0 ? { changes, isExhaustive: true, notes } : undefined;
}

export function judgeDeadline(trials: TrialSimulator, deadline: Deadline, after: SimulatedPeriod): DeadlineVerdict {
  const tightest = findTightestRun(trials.baseline, deadline);
  const toSeconds = (time = Infinity): number | null => (time === Infinity ? null : trials.secondsAfterMidnight(time));
  const { setup } = trials.baseline;
  const instances = tightest ? traceDecidingChain(trials.baseline, tightest.run) : [];
  const chain = instances.flatMap(({ member, node, start, end, waits }): DeadlineChainStep[] => {
    const [dag, task] = [setup.dags[member], setup.tasksOf(member)[node]];
    if (!dag || !task) return [];
    const step = {
      dag: dag.id,
      task: task.id,
      start: trials.secondsAfterMidnight(start),
      end: toSeconds(end),
      waits: uniqueBy(waits, ({ limit }) => limit).map(({ limit, length }) => ({
        limit,
        label: formatLimitName(limit, setup.environment),
        seconds: length / second,
      })),
      at: trials.workspace.sources.locate(task.site.nameAt),
    };
    return [step];
  });
  return {
    dag: deadline.dag,
    time: formatDeadlineTime(deadline),
    isMet: tightest?.isMet ?? null,
    isMetAfter: findTightestRun(after, deadline)?.isMet ?? null,
    sentence: describeRunAgainstDeadline(deadline, tightest),
    deadline: toSeconds(tightest?.deadlineAt),
    end: toSeconds(tightest?.end),
    chain,
  };
}

export function describeRunAgainstDeadline(deadline: Deadline, run: RunAgainstDeadline | undefined): string {
  const [dag, time] = [code(deadline.dag), formatDeadlineTime(deadline)];
  if (!run) return `Whether ${dag} is ready by ${time} is not known: it has no run in the simulated days.`;
  if (run.end === Infinity) return `${dag} misses ${time}: a run of it fails or never ends.`;
  const margin = formatRoundedDuration(Math.abs(run.end - run.deadlineAt) / second);
  const [begins, ends] = [run.begins, run.end].map((instant) => formatTimeOfDay(instant / second));
  const times = `the work begins at ${begins ?? ''} and ends at ${ends ?? ''} UTC`;
  return run.isMet
    ? `${dag} is ready by the next ${time}, with ${margin} to spare: ${times}.`
    : `${dag} misses ${time} by ${margin}: ${times}.`;
}
