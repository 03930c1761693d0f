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

/** When nothing in a batch fits, a task of a full run among them gets its whole DAG left out of the next query. */
function behindFullRun(batchNow: (usage: Usage) => number): BlindSpot {
  return (instance, backlogs, usage) => {
    const cap = runCapOf(instance, usage);
    const inFullRuns = backlogs.filter(({ first }) => usage.blockerOf(first) === cap);
    if (!cap || inFullRuns.length === 0) return undefined;
    const batch = Math.max(1, batchNow(usage));
    const countAhead = (among: readonly Backlog[]): number => sum(among.map(({ ahead }) => ahead(batch)));
    const ofFullRuns = countAhead(inFullRuns);
    const isBlockedOtherwise = ({ first }: Backlog): boolean =>
      (usage.blockerOf(first) ?? cap) !== cap && !isInFull(isPool, first, usage);
    const others = countAhead(backlogs.filter(isBlockedOtherwise));
    // Others that fill a batch by themselves are left out of the next one.
    return ofFullRuns + (others < batch ? others : 0) >= batch ? cap : undefined;
  };
}

/** The query gives each run's first `max_active_tasks` tasks, and is repeated without them only if they fill a batch. */
function behindBlockedTasks(batch: number, batchNow: (usage: Usage) => number): BlindSpot {
  return (instance, backlogs, usage) => {
    const cap = runCapOf(instance, usage);
    if (!cap || cap.size >= batch) return undefined;
    const queried = backlogs.filter(
      ({ first }) => !isInFull(isPool, first, usage) && !isInFull(isMaxActiveTasks, first, usage),
    );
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

/** The query itself leaves out the tasks of full pools and, from 3.2, of full runs. */
function isInFull(isKind: (cap: Cap) => boolean, { node, run }: Instance, usage: Usage): boolean {
  return usage.chargesOf(node).some(([cap]) => isKind(cap) && usage.heldOf(cap, run) >= cap.size);
}

function runCapOf({ node }: Instance, usage: Usage): Cap | undefined {
  return usage.chargesOf(node).find(([cap]) => isMaxActiveTasks(cap))?.[0];
}
