import { uniqueBy } from '../../base/collections';
import { code, count, formatList, formatNumber } from '../../base/text';
import { second } from '../../base/time';
import { deadlineSyntax, parseDeadline, type Deadline } from '../../model/deadline';
import { formatLimitName } from '../../rules';
import { formatRoundedDuration } from '../../wording/amounts';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import { UsageError } from '../api';
import { requireDagsWithId } from '../dag-lookup';
import { describeDagsInDoubt } from '../timelines/idle-dags';
import type { SimulatedPeriod } from '../timelines/simulate-period';
import { listAdjustableSharedLimits } from './adjustable-limits';
import type { DeploymentPlan, DeploymentPlanRequest, PlanProgressListener, SharedWaitSummary } from './api';
import { findCheapestChangeForDeadlines, judgeDeadline } from './deadline-plan';
import { daysToJudgeDeadlines, findTightestRun, listStatedDeadlines } from './deadline-runs';
import { meetsGoal, type PlanGoal } from './goal';
import { describeLongestWait, longestSharedWaitOfEachDag, peakUseOfLimit, summariseSharedWaits } from './shared-waits';
import { findLeastLimits, type FoundChanges } from './sizing';
import { findLeastStagger } from './stagger';
import { TrialSimulator } from './trial-simulator';

export function buildDeploymentPlan(
  workspace: AnalysisWorkspace,
  request: DeploymentPlanRequest,
  onProgress?: PlanProgressListener,
): DeploymentPlan {
  const { maxWait, mode = 'raise' } = request;
  const typed = (request.deadlines ?? []).map(parseDeadlineArgument);
  const leastDays = typed.length > 0 || maxWait === undefined ? daysToJudgeDeadlines : 1;
  const trials = new TrialSimulator(workspace, { ...request, leastDays }, onProgress);
  const { baseline, selection, midnight } = trials;
  const stated = listStatedDeadlines(selection.deployment);
  const asked = typed.length > 0 || maxWait !== undefined ? typed : stated;
  if (asked.length === 0 && maxWait === undefined)
    throw new UsageError(
      'Give a goal: `--max-wait SECONDS`, `--deadline DAG=TIME`, or `--dag ID` with `--target COUNT`.',
    );
  for (const { dag } of typed) requireDagsWithId(dag, selection.own);
  // No plan may break a deadline that is met today.
  const kept = stated.filter((deadline) => findTightestRun(baseline, deadline)?.isMet);
  const goal = { maxWait: (maxWait ?? Infinity) * second, deadlines: uniqueBy([...asked, ...kept], ({ dag }) => dag) };

  const { changes, isExhaustive, notes, proof } = findChanges(trials, goal, mode);
  const planned = proof ?? trials.simulate(changes.flatMap((change) => change.set));
  const summarise = (simulated: SimulatedPeriod): SharedWaitSummary =>
    summariseSharedWaits(longestSharedWaitOfEachDag(simulated), simulated, midnight);
  const deadlines = asked.map((deadline) => judgeDeadline(trials, deadline, planned));
  const plan = {
    ...trials.describeBasis(),
    reachable: meetsGoal(planned, goal) && deadlines.every(({ isMetAfter }) => isMetAfter),
    before: summarise(baseline),
    after: summarise(planned),
    changes,
    isExhaustive,
    deadlines,
  };
  const hasRuns = baseline.playing.length > 0;
  return {
    headline: hasRuns
      ? formatHeadline(plan, request, baseline) + describeDagsInDoubt(plan.leftOut)
      : 'No known run falls on the simulated days, so there is nothing to plan.',
    ...plan,
    notes: [
      ...notes,
      ...(plan.reachable ? [] : describeSerialExecutor(plan.after)),
      ...describeLaterRuns(baseline, planned),
      ...describeUnknownLimits(planned),
      ...(!isExhaustive && (mode === 'stagger' || trials.isSpent())
        ? [
            `There are too many ways to try them all, so ${mode === 'stagger' ? 'better moves' : 'smaller changes'} may exist.`,
          ]
        : []),
    ],
    ...(!plan.reachable && hasRuns && { alternative: suggestOtherMode(planned, mode) }),
  };
}

function parseDeadlineArgument(text: string): Deadline {
  const equals = text.lastIndexOf('=');
  const deadline = equals > 0 ? parseDeadline(text.slice(0, equals).trim(), text.slice(equals + 1)) : undefined;
  if (!deadline) throw new UsageError(`${code(text)} is not DAG=TIME, where TIME is ${deadlineSyntax}.`);
  return deadline;
}

function findChanges(trials: TrialSimulator, goal: PlanGoal, mode: DeploymentPlanRequest['mode']): FoundChanges {
  const { baseline } = trials;
  if (mode !== 'shrink' && meetsGoal(baseline, goal)) return { changes: [], isExhaustive: true, notes: [] };
  if (mode === 'stagger') return findLeastStagger(trials, goal);
  return mode === 'raise' && goal.deadlines.some((deadline) => findTightestRun(baseline, deadline)?.isMet === false)
    ? findCheapestChangeForDeadlines(trials, goal)
    : findLeastLimits(trials, listAdjustableSharedLimits(baseline), goal, mode === 'shrink');
}

function formatHeadline(
  plan: Omit<DeploymentPlan, 'headline' | 'notes'>,
  { maxWait, mode }: DeploymentPlanRequest,
  { setup }: SimulatedPeriod,
): string {
  const { reachable, changes, before, after, deadlines } = plan;
  const aims = [
    ...(maxWait === undefined
      ? []
      : [`no task waits ${maxWait > 0 ? `more than ${formatRoundedDuration(maxWait)} ` : ''}for a shared limit`]),
    ...(deadlines.length > 0 ? [deadlines.length === 1 ? 'the deadline is met' : 'every deadline is met'] : []),
  ].join(', and ');
  const conditions = [
    ...(setup.timed === 0 ? [`each task takes ${formatRoundedDuration(setup.fallback ?? 0)}`] : []),
    ...(reachable && setup.fleet.unknownSizeLimits.size > 0 ? ['the limits of unknown size are large enough'] : []),
  ];
  const given = conditions.length > 0 ? `, if ${formatList(conditions)}` : '';
  const today = maxWait === undefined ? '' : ` Today ${describeLongestWait(before, plan)}.`;
  const means = mode === 'stagger' ? `${count(changes.length, 'schedule')} moved` : count(changes.length, 'change');
  if (reachable && changes.length > 0) return `With ${means}, ${aims}${given}.${today}`;
  if (reachable) return `${mode === 'shrink' ? 'Nothing can be lowered' : 'No change is needed'}: ${aims}${given}.`;
  if (deadlines.some(({ isMet }) => isMet === null) && changes.length === 0) return 'Not every deadline can be judged.';
  const nearest =
    changes.length > 0 && maxWait !== undefined ? ` With ${means}, ${describeLongestWait(after, plan)}.` : '';
  const failedAims = [
    ...(maxWait === undefined
      ? []
      : [maxWait > 0 ? `keep every wait within ${formatRoundedDuration(maxWait)}` : 'end every wait']),
    ...(deadlines.length > 0 ? [`meet ${deadlines.length === 1 ? 'the' : 'every'} deadline`] : []),
  ].join(' and ');
  return `No ${mode === 'stagger' ? 'moves of schedules' : 'changes'} were found that ${failedAims}${given}.${today}${nearest}`;
}

function describeSerialExecutor({ worst }: SharedWaitSummary): string[] {
  return worst?.limit === 'executor'
    ? [`${worst.label} runs one task at a time. Replace it with ${code('LocalExecutor')}, which cannot use SQLite.`]
    : [];
}

/** No move ends a wait behind the DAG's own tasks. */
function suggestOtherMode(
  { history }: SimulatedPeriod,
  mode: DeploymentPlanRequest['mode'],
): DeploymentPlan['alternative'] {
  if (mode === 'stagger') return 'raise';
  for (const waits of history.tasks.sharedWaitsOfEachPass())
    if (waits.some(({ behindOthers }) => behindOthers > 0)) return 'stagger';
  return undefined;
}

/** Other limits or priorities can make a run longer, although none of its tasks waits long. */
function describeLaterRuns(before: SimulatedPeriod, after: SimulatedPeriod): string[] {
  const [old, fresh] = [before, after].map(({ setup, history }) => {
    const longest = new Map<string, number>();
    for (const { member, runAt, end = Infinity } of history.runs) {
      const id = setup.dags[member]?.id ?? '';
      longest.set(id, Math.max(longest.get(id) ?? 0, end - runAt));
    }
    return longest;
  });
  const slower = [...(fresh ?? [])]
    .map(([dag, length]) => ({ dag, added: length - (old?.get(dag) ?? Infinity) }))
    .filter(({ added }) => added > 0 && added < Infinity)
    .sort((a, b) => b.added - a.added);
  const [worst] = slower;
  if (!worst) return [];
  const others = slower.length > 1 ? `, and those of ${count(slower.length - 1, 'other DAG')} by no more` : '';
  return [`Runs of ${code(worst.dag)} get longer by up to ${formatRoundedDuration(worst.added / second)}${others}.`];
}

function describeUnknownLimits(planned: SimulatedPeriod): string[] {
  const { fleet, environment } = planned.setup;
  const needs = [...fleet.unknownSizeLimits]
    .map((limit) => ({ label: formatLimitName(limit, environment), peak: peakUseOfLimit(planned, limit)?.level ?? 0 }))
    .filter(({ peak }) => peak > 0)
    .sort((a, b) => b.peak - a.peak);
  const sizes = formatList(needs.map(({ label, peak }) => `${formatNumber(peak)} for ${label}`));
  const subject = needs.length > 1 ? 'Some sizes are' : 'One size is';
  return needs.length > 0 ? [`${subject} not known, and this holds only with at least ${sizes}.`] : [];
}
