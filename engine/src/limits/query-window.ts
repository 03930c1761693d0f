import { groupBy, sum } from '../base/collections';
import { factValue } from '../base/fact';
import { hasBehaviour } from '../facts/behaviour';
import type { Environment } from '../model/environment';
import { isMaxActiveTasksCap, isPoolCap, type Cap } from './problem';
import type { TaskInstanceRef, CapUsage } from './usage';

/** Waiting task instances that the scheduler could not start, all with the same costs in the same caps. */
export interface BlockedTaskBacklog {
  readonly first: TaskInstanceRef;
  readonly length: number;
  /** How many of them the scheduler orders before the instance being checked. Counting stops at `enough`. */
  readonly countAhead: (enough: number) => number;
}

/** Whether blocked tasks fill the scheduler's query and so hide an instance that would fit. */
export type QueryWindowCheck = (
  instance: TaskInstanceRef,
  backlogs: Record<'ofSameDag' | 'ofAllDags', () => readonly BlockedTaskBacklog[]>,
  usage: CapUsage,
) => boolean;

/** The most waiting tasks that one query of the scheduler returns. */
export function schedulerBatchSize({ settings }: Environment): number | undefined {
  const [most, parallelism] = [factValue(settings.maxTisPerQuery), factValue(settings.parallelism)];
  if (most === undefined) return undefined;
  return most === 0 ? parallelism : Math.min(most, parallelism ?? Infinity);
}

/** Models the tasks that `_executable_task_instances_to_queued` misses because it reads one batch at a time. */
export function createQueryWindowCheck(caps: readonly Cap[], environment: Environment): QueryWindowCheck | undefined {
  const { version, pools } = environment;
  const batch = schedulerBatchSize(environment);
  if (batch === undefined) return undefined;
  const poolCaps = caps.filter(isPoolCap);
  const parallelism = caps.filter(({ limit }) => limit === 'parallelism');
  const slots = sum([...pools.values()].map(({ size }) => factValue(size) ?? Infinity));
  // The scheduler asks for no more tasks than it has room for.
  const batchNow = (usage: CapUsage): number =>
    Math.min(
      batch,
      slots - sum(poolCaps.map((cap) => usage.amountInUse(cap))),
      ...parallelism.map((cap) => cap.size - usage.amountInUse(cap)),
    );
  if (hasBehaviour('fullRunHidesLaterRuns', version)) return hiddenByFullRunCheck(batchNow);
  return hasBehaviour('blockedTasksHideTheirRun', version) ? hiddenByBlockedTasksCheck(batch, batchNow) : undefined;
}

/** If no task in a batch fits and one is from a run at `max_active_tasks`, the next query excludes its whole DAG. */
function hiddenByFullRunCheck(batchNow: (usage: CapUsage) => number): QueryWindowCheck {
  return (instance, backlogs, usage) => {
    const cap = findMaxActiveTasksCap(instance, usage);
    const inFullRuns = backlogs.ofSameDag().filter(({ first }) => usage.findBlockingCap(first) === cap);
    if (!cap || inFullRuns.length === 0) return false;
    const batch = Math.max(1, batchNow(usage));
    const countAhead = (among: readonly BlockedTaskBacklog[]): number =>
      sum(among.map(({ countAhead }) => countAhead(batch)));
    const ofFullRuns = countAhead(inFullRuns);
    if (ofFullRuns >= batch) return true;
    const isBlockedOtherwise = ({ first }: BlockedTaskBacklog): boolean =>
      (usage.findBlockingCap(first) ?? cap) !== cap && !usesFullCap(isPoolCap, first, usage);
    const others = countAhead(backlogs.ofAllDags().filter(isBlockedOtherwise));
    // If tasks blocked by other limits fill a whole batch, the next query excludes them, so they do not count.
    return ofFullRuns + (others < batch ? others : 0) >= batch;
  };
}

/** The query returns each run's first `max_active_tasks` tasks, and is retried only if blocked ones fill a batch. */
function hiddenByBlockedTasksCheck(batch: number, batchNow: (usage: CapUsage) => number): QueryWindowCheck {
  return (instance, backlogs, usage) => {
    const cap = findMaxActiveTasksCap(instance, usage);
    if (!cap || cap.size >= batch) return false;
    const isQueried = ({ first }: BlockedTaskBacklog): boolean =>
      !usesFullCap(isPoolCap, first, usage) && !usesFullCap(isMaxActiveTasksCap, first, usage);
    const inOwnRun = backlogs.ofSameDag().filter((each) => each.first.run === instance.run && isQueried(each));
    if (sum(inOwnRun.map(({ countAhead }) => countAhead(cap.size))) < cap.size) return false;

    const byCap = groupBy(backlogs.ofAllDags().filter(isQueried), ({ first }) => findMaxActiveTasksCap(first, usage));
    const returned = [...byCap].flatMap(([runCap, ofDag]) =>
      [...groupBy(ofDag, ({ first }) => first.run).values()].map((ofRun) =>
        Math.min(runCap?.size ?? Infinity, sum(ofRun.map(({ length }) => length))),
      ),
    );
    return sum(returned) < batchNow(usage);
  };
}

/** The query itself leaves out the tasks of full pools and, from 3.2, of full runs. */
function usesFullCap(isKind: (cap: Cap) => boolean, { node, run }: TaskInstanceRef, usage: CapUsage): boolean {
  return usage.capsUsedBy(node).some(({ cap }) => isKind(cap) && usage.amountInUse(cap, run) >= cap.size);
}

function findMaxActiveTasksCap({ node }: TaskInstanceRef, usage: CapUsage): Cap | undefined {
  return usage.capsUsedBy(node).find(({ cap }) => isMaxActiveTasksCap(cap))?.cap;
}
