import { groupBy, sum } from '../base/collections';
import { valueOf } from '../base/fact';
import { holds } from '../facts/behaviour';
import type { Environment } from '../model/environment';
import { isMaxActiveTasks, isPool, type Cap } from './problem';
import type { Instance, Usage } from './usage';

/** Waiting instances that ask the same of the same caps, and that the scheduler has passed over. */
export interface Backlog {
  readonly first: Instance;
  readonly length: number;
  /** How many of them come before the instance in question, counting no further than `enough`. */
  readonly ahead: (enough: number) => number;
}

/** The cap because of which the scheduler does not get to see an instance that would fit. */
export type BlindSpot = (instance: Instance, backlogs: readonly Backlog[], usage: Usage) => Cap | undefined;

/** The most waiting tasks that one query of the scheduler returns. */
export function batchOf({ settings }: Environment): number | undefined {
  const [most, parallelism] = [valueOf(settings.maxTisPerQuery), valueOf(settings.parallelism)];
  if (most === undefined) return undefined;
  return most === 0 ? parallelism : Math.min(most, parallelism ?? Infinity);
}

/** What `_executable_task_instances_to_queued` overlooks, as it reads the waiting tasks one batch at a time. */
export function blindSpotOf(caps: readonly Cap[], environment: Environment): BlindSpot | undefined {
  const { version, pools } = environment;
  const batch = batchOf(environment);
  if (batch === undefined) return undefined;
  const poolCaps = caps.filter(isPool);
  const parallelism = caps.filter(({ limit }) => limit === 'parallelism');
  const slots = sum([...pools.values()].map(({ size }) => valueOf(size) ?? Infinity));
  // The scheduler asks for no more tasks than it has room for.
  const batchNow = (usage: Usage): number =>
    Math.min(
      batch,
      slots - sum(poolCaps.map((cap) => usage.heldOf(cap))),
      ...parallelism.map((cap) => cap.size - usage.heldOf(cap)),
    );
  if (holds('fullRunHidesLaterRuns', version)) return behindFullRun(batchNow);
  return holds('blockedTasksHideTheirRun', version) ? behindBlockedTasks(batch, batchNow) : undefined;
}

/** A batch that holds only tasks of full runs gets their whole DAG left out of the next query. */
function behindFullRun(batchNow: (usage: Usage) => number): BlindSpot {
  return (instance, backlogs, usage) => {
    const cap = runCapOf(instance, usage);
    const inFullRuns = backlogs.filter(({ first }) => usage.blockerOf(first) === cap);
    if (!cap || inFullRuns.length === 0) return undefined;
    const batch = Math.max(1, batchNow(usage));
    return sum(inFullRuns.map(({ ahead }) => ahead(batch))) >= batch ? cap : undefined;
  };
}

/** The query gives each run's first `max_active_tasks` tasks, and is repeated without them only if they fill a batch. */
function behindBlockedTasks(batch: number, batchNow: (usage: Usage) => number): BlindSpot {
  return (instance, backlogs, usage) => {
    const cap = runCapOf(instance, usage);
    if (!cap || cap.size >= batch) return undefined;
    const queried = backlogs.filter(({ first }) => !isFilteredOut(first, usage));
    const byCap = groupBy(queried, ({ first }) => runCapOf(first, usage));
    const inOwnRun = byCap.get(cap)?.filter(({ first }) => first.run === instance.run) ?? [];
    if (sum(inOwnRun.map(({ ahead }) => ahead(cap.size))) < cap.size) return undefined;

    const returned = [...byCap].flatMap(([runCap, ofDag]) =>
      [...groupBy(ofDag, ({ first }) => first.run).values()].map((ofRun) =>
        Math.min(runCap?.size ?? Infinity, sum(ofRun.map(({ length }) => length))),
      ),
    );
    return sum(returned) < batchNow(usage) ? cap : undefined;
  };
}

/** The query itself leaves out full pools and full runs. */
function isFilteredOut({ node, run }: Instance, usage: Usage): boolean {
  return usage
    .chargesOf(node)
    .some(([cap]) => (isPool(cap) || isMaxActiveTasks(cap)) && usage.heldOf(cap, run) >= cap.size);
}

function runCapOf({ node }: Instance, usage: Usage): Cap | undefined {
  return usage.chargesOf(node).find(([cap]) => isMaxActiveTasks(cap))?.[0];
}
