// Moves the fewest schedules by the fewest minutes. Only later: a DAG's input may not be there any earlier.
import { getOrInsert, groupBy, sum } from '../../base/collections';
import { factValue } from '../../base/fact';
import { code, count } from '../../base/text';
import { minute, second } from '../../base/time';
import { findSmallestSufficientSize } from '../../capacity';
import type { Dag } from '../../model/dag';
import type { Deadline } from '../../model/deadline';
import { formatRoundedDuration, formatTruncatedList } from '../../wording/amounts';
import { findTightestRun } from './deadline-runs';
import { findShortfalls, relaxGoalTo, type PlanGoal } from './goal';
import { tryEverySmallerValue } from './least-values';
import { longestSharedWaitOfEachDag } from './shared-waits';
import type { FoundChanges } from './sizing';
import { measureFootprint, SlotCalendar, type SlotFootprint } from './slot-calendar';
import {
  describeScheduleMoves,
  formatShiftedSchedules,
  groupTiedDags,
  movedScheduleNote,
  type TiedDags,
} from './tied-dags';
import type { TrialSimulator } from './trial-simulator';

/** The minutes by which each group moves. A group that is absent is left out of the simulation. */
type Placement = ReadonlyMap<TiedDags, number>;

/** Groups with the same schedules and load, which are placed many at a time. */
type AlikeGroups = readonly TiedDags[];

/** With more groups than this in the jams, there are too many orders and subsets to try. */
const maxGroupsToPermute = 6;
/** The task instances that may be simulated to place groups one by one, and again to take back needless moves. */
const workToPlaceGroups = 200_000;
const usualSimulationsPerKind = 6;

export function findLeastStagger(trials: TrialSimulator, goal: PlanGoal): FoundChanges {
  trials.step = 'Moving schedules';
  return new StaggerSearch(trials, goal).run();
}

class StaggerSearch {
  /** The groups that wait too long, and those that they wait behind. */
  private readonly inJams: readonly TiedDags[];
  private readonly movable: readonly TiedDags[];
  private readonly staying: readonly Dag[];
  private readonly shortfalls = new Map<string, number>();
  private readonly notes: string[] = [];
  /** What each movable group holds when it runs alone. */
  private readonly footprints = new Map<TiedDags, SlotFootprint>();
  private canAfford: (simulations: number) => boolean = () => false;

  constructor(
    private readonly trials: TrialSimulator,
    private goal: PlanGoal,
  ) {
    const { graph, setup, history } = trials.baseline;
    const groups = groupTiedDags(graph, setup.environment, trials.midnight).map((group) =>
      this.keepBeforeDeadlines(group),
    );
    const failing = findShortfalls(trials.baseline, goal);
    const waiting = new Set(groups.flatMap(({ dags }) => (dags.some(({ id }) => failing.has(id)) ? dags : [])));
    const waits = [
      ...history.tasks.sharedWaitsOfEachPass(({ member }) => waiting.has(setup.dags[member] as Dag)),
    ].flat();
    const holders = new Set([...history.tasks.findHolders(waits).values()].flat().map((member) => setup.dags[member]));
    this.inJams = groups.filter(({ dags }) => dags.some((dag) => waiting.has(dag) || holders.has(dag)));
    this.movable = this.inJams.filter(({ maxShift }) => maxShift > 0);
    this.staying = groups.flatMap((group) => (this.movable.includes(group) ? [] : group.dags));
  }

  run(): FoundChanges {
    const wanted = this.goal;
    const kinds = this.groupAlikeMovables();
    this.tolerate(new Map());
    const greedy = this.placeGreedily(kinds) ?? this.packAndTakeBack(kinds.flat());
    this.canAfford = this.trials.openBudget();
    const isSmall = this.movable.length <= maxGroupsToPermute;
    const best = isSmall ? this.tryCheaperPlacements(this.tryEveryOrder(new Map(), greedy)) : greedy;
    const lowered = this.lowerEachShift(best);
    const placement: Placement = this.isAnImprovement(lowered.placement, wanted) ? lowered.placement : new Map();
    const { sources } = this.trials.workspace;
    const changes = [...placement]
      .sort(([, a], [, b]) => a - b)
      .flatMap(([group, minutes]) => describeScheduleMoves(sources, group, minutes));
    const obstacles = groupBy(
      this.inJams.flatMap(({ obstacle }) => obstacle ?? []),
      ({ reason }) => reason,
    );
    const unmoved = [...obstacles].map(
      ([reason, some]) => `${formatDagIds(some.map(({ dag }) => dag))} cannot move: ${reason}.`,
    );
    if (this.goal.toleratedWaits?.size && this.inJams.some(({ obstacle }) => !obstacle))
      unmoved.push(`No run is moved past the next one, or past midnight, which would change its ${code('ds')}.`);
    return {
      changes,
      isExhaustive: lowered.isExhaustive,
      notes: [...this.notes, ...unmoved, ...(changes.length > 0 ? [movedScheduleNote] : [])],
    };
  }

  /** A run that began after its deadline would be judged by the next day's. */
  private keepBeforeDeadlines(group: TiedDags): TiedDags {
    const limits = this.goal.deadlines
      .filter((deadline) => group.dags.some(({ id }) => id === deadline.dag))
      .flatMap((deadline) => findTightestRun(this.trials.baseline, deadline) ?? [])
      .map(({ begins, deadlineAt }) => Math.ceil((deadlineAt - begins) / minute) - 1);
    return { ...group, maxShift: Math.min(group.maxShift, ...limits) };
  }

  /** Moves that miss the goal are worth making only if they halve the excess, add to no longest wait and break no deadline. */
  private isAnImprovement(placement: Placement, wanted: PlanGoal): boolean {
    if (!this.goal.toleratedWaits?.size && this.goal.deadlines.length === wanted.deadlines.length) return true;
    const [before, after] = [this.trials.baseline, this.simulate(placement)];
    if (!after) return false;
    const breaks = (deadline: Deadline): boolean =>
      findTightestRun(before, deadline)?.isMet === true && findTightestRun(after, deadline)?.isMet === false;
    const [old = [], fresh = []] = [before, after].map((simulated) =>
      [...findShortfalls(simulated, wanted).values()].filter((length) => length < Infinity),
    );
    return !wanted.deadlines.some(breaks) && 2 * sum(fresh) < sum(old) && Math.max(0, ...fresh) <= Math.max(0, ...old);
  }

  /** For more groups than can be simulated one by one: each takes its first free place, whatever wait is allowed. */
  private packAndTakeBack(groups: readonly TiedDags[]): Placement {
    const { trials } = this;
    const background = measureFootprint(trials, trials.simulate([], { only: new Set(this.staying) }));
    const byPeriod = [
      ...groupBy(
        groups.toSorted((a, b) => a.maxShift - b.maxShift),
        ({ maxShift }) => maxShift,
      ).values(),
    ];
    // A frequent schedule has the fewest places to choose from, but moving it can spare many others a move.
    const [one, other] = [this.pack(background, byPeriod), this.pack(background, byPeriod.toReversed())];
    const isOtherBetter =
      other.overload === one.overload ? isCheaper(other.placed, one.placed) : other.overload < one.overload;
    const { placed } = isOtherBetter ? other : one;

    this.tolerate(placed);
    this.canAfford = trials.openBudget(trials.baseline, workToPlaceGroups);
    const slack = Math.floor(this.goal.maxWait / minute);
    if (slack === 0) return placed;
    const fewer = this.lowerShiftsInBatches(placed, () => 0);
    return this.lowerShiftsInBatches(fewer, (shift) => Math.max(0, shift - slack));
  }

  /** In each batch, whatever fits where it is stays there. So does a group that has a deadline. */
  private pack(
    background: SlotFootprint,
    batches: readonly (readonly TiedDags[])[],
  ): { placed: Placement; overload: number } {
    const calendar = new SlotCalendar(this.trials.days);
    calendar.book(background, 0);
    const placed = new Map<TiedDags, number>();
    let overload = 0;
    const place = (group: TiedDags, shifts: Iterable<number>): void => {
      const footprint = this.footprints.get(group) ?? [];
      const best = calendar.findBestShift(footprint, shifts);
      calendar.book(footprint, best.minutes);
      placed.set(group, best.minutes);
      overload += best.overload;
    };
    for (const group of batches.flat())
      if (this.goal.deadlines.some(({ dag }) => group.dags.some(({ id }) => id === dag))) place(group, [0]);
    for (const batch of batches) {
      for (const group of batch)
        if (!placed.has(group) && calendar.fits(this.footprints.get(group) ?? [])) place(group, [0]);
      for (const group of batch) if (!placed.has(group)) place(group, listPossibleShifts(group));
    }
    return { placed, overload };
  }

  /** Tries all the moved groups at once, and then halves each batch that misses the goal. */
  private lowerShiftsInBatches(start: Placement, lower: (shift: number) => number): Placement {
    let placed = start;
    const batches = [[...start].filter(([, shift]) => shift > 0)];
    for (const batch of batches) {
      if (!this.canAfford(1)) break;
      const tried = new Map([...placed, ...batch.map(([group, shift]) => [group, lower(shift)] as const)]);
      if (this.shortfall(tried) === 0) placed = tried;
      else if (batch.length > 1) batches.push(batch.slice(0, batch.length >> 1), batch.slice(batch.length >> 1));
    }
    return placed;
  }

  /** If some groups find no gap, a second attempt lets those choose first. Undefined when that is too much work. */
  private placeGreedily(kinds: readonly AlikeGroups[]): Placement | undefined {
    const { goal, trials } = this;
    this.canAfford = trials.openBudget(trials.baseline, workToPlaceGroups);
    if (!this.canAfford(usualSimulationsPerKind * kinds.length)) return undefined;
    const { placed, withoutGap } = this.placeInOrder(kinds);
    if (withoutGap.length > 0 && !this.canAfford(1)) {
      this.setGoal(goal);
      return undefined;
    }
    if (withoutGap.every((kind, index) => kind === kinds[index])) return placed;
    const firstGoal = this.goal;
    this.setGoal(goal);
    const second = this.placeInOrder([...new Set([...withoutGap, ...kinds])]);
    if (second.withoutGap.length < withoutGap.length) return second.placed;
    this.setGoal(firstGoal);
    return placed;
  }

  /** Keeps as many groups as fit where they are, and then gives each of the rest its first gap. */
  private placeInOrder(kinds: readonly AlikeGroups[]): { placed: Placement; withoutGap: AlikeGroups[] } {
    let placed: Placement = new Map();
    const withoutGap: AlikeGroups[] = [];
    const toMove = kinds.map((kind) => {
      const fitting = this.countFitting(placed, kind, 0, kind.length);
      placed = withShift(placed, kind.slice(0, fitting), 0);
      return { kind, left: kind.slice(fitting) };
    });
    for (const { kind, left } of toMove) {
      for (let [shift, fitting] = [0, 1]; left[0];) {
        const gap = this.findFirstGap(placed, left[0], shift + 1);
        fitting = gap === undefined ? left.length : Math.max(1, this.countFitting(placed, left, gap, fitting));
        placed = withShift(placed, left.splice(0, fitting), (shift = gap ?? 0));
        if (gap !== undefined) continue;
        withoutGap.push(kind);
        this.tolerate(placed);
      }
    }
    return { placed, withoutGap };
  }

  /** Those with the most schedules first, then the lightest. What a group suffers alone, no move can end. */
  private groupAlikeMovables(): AlikeGroups[] {
    const alone = this.movable.map((group) => {
      const simulated = this.trials.simulate([], { only: new Set(group.dags) });
      const longest = Math.max(0, ...[...longestSharedWaitOfEachDag(simulated).values()].map(({ length }) => length));
      this.goal = relaxGoalTo(simulated, this.goal);
      this.footprints.set(group, measureFootprint(this.trials, simulated));
      const taskInstances = [...simulated.history.tasks.instances()];
      const load = sum(taskInstances.map(({ start, end }) => end - start));
      const pools = new Set(group.dags.flatMap(({ tasks }) => tasks.map(({ pool }) => factValue(pool))));
      const key = JSON.stringify([group.schedules.map(({ cron }) => cron), taskInstances.length, load, [...pools]]);
      return { group, longest, load, key };
    });
    this.noteWaitsWhenAlone(alone.filter(({ longest }) => longest > this.goal.maxWait));
    alone.sort((a, b) => b.group.schedules.length - a.group.schedules.length || a.load - b.load || 0);
    return [...groupBy(alone, ({ key }) => key).values()].map((alike) => alike.map(({ group }) => group));
  }

  private noteWaitsWhenAlone(groups: readonly { group: TiedDags; longest: number }[]): void {
    for (const [isTied, some] of groupBy(groups, ({ group }) => group.dags.length > 1)) {
      const dags = some.flatMap(({ group }) => group.dags);
      const longest = Math.max(...some.map((each) => each.longest));
      const wait = longest < Infinity ? `up to ${formatRoundedDuration(longest / second)}` : 'for ever';
      this.notes.push(
        isTied
          ? `${count(dags.length, 'DAG')} are tied by sensors, assets or triggers, so they move only in step, and wait ${wait} for one another: ${formatDagIds(dags)}.`
          : `Even with no other DAG running, tasks of ${formatDagIds(dags)} wait ${wait}.`,
      );
    }
  }

  /** Accepts the waits that remain, so that the search for the other groups can go on. */
  private tolerate(placed: Placement): void {
    const simulated = this.simulate(placed);
    if (simulated) this.setGoal(relaxGoalTo(simulated, this.goal));
  }

  private setGoal(goal: PlanGoal): void {
    this.goal = goal;
    this.shortfalls.clear();
  }

  private countFitting(placed: Placement, alike: AlikeGroups, shift: number, likely: number): number {
    const isTooMany = (some: number): boolean => this.shortfall(withShift(placed, alike.slice(0, some), shift)) > 0;
    return findSmallestSufficientSize({ tooFew: 0, enough: alike.length + 1, likely: likely + 1 }, isTooMany) - 1;
  }

  /** A wait that is too long by ten minutes seldom ends with a shorter move, so the search leaps, and then bisects. */
  private findFirstGap(placed: Placement, group: TiedDags, from: number): number | undefined {
    const shortfallAt = (shift: number): number => this.shortfall(withShift(placed, [group], shift));
    for (let [tooFew, shift] = [from - 1, from]; tooFew < group.maxShift && this.canAfford(1);) {
      const shortfall = shortfallAt(shift);
      const range = { tooFew, enough: shift, likely: shift };
      if (shortfall === 0) return findSmallestSufficientSize(range, (some) => shortfallAt(some) === 0);
      const leap = shortfall === Infinity ? 1 : Math.max(Math.ceil(shortfall / minute), Math.ceil(shift / 8));
      [tooFew, shift] = [shift, Math.min(group.maxShift, shift + leap)];
    }
    return undefined;
  }

  private tryEveryOrder(placed: Placement, best: Placement): Placement {
    if (!isCheaper(placed, best)) return best;
    if (placed.size === this.movable.length) return placed;
    return this.movable.reduce((bestSoFar, group) => {
      const gap = placed.has(group) || !this.canAfford(1) ? undefined : this.findFirstGap(placed, group, 0);
      return gap === undefined ? bestSoFar : this.tryEveryOrder(withShift(placed, [group], gap), bestSoFar);
    }, best);
  }

  /** Tries every cheaper placement while the budget lasts, for each set of groups without which the rest fit. */
  private tryCheaperPlacements(start: Placement): Placement {
    let best = start;
    const extend = (placed: Placement, [group, ...others]: readonly TiedDags[]): void => {
      if (!group && this.shortfall(placed) === 0) best = placed;
      for (let shift = 1; group && shift <= group.maxShift && this.canAfford(1); shift++) {
        const next = withShift(placed, [group], shift);
        if (!isCheaper(withShift(next, others, 1), best)) break;
        extend(next, others);
      }
    };
    const subsets = this.movable.reduce<TiedDags[][]>(
      (all, group) => [...all, ...all.map((some) => [...some, group])],
      [[]],
    );
    for (const moved of subsets.slice(1).sort((a, b) => a.length - b.length)) {
      const rest = withShift(
        new Map(),
        this.movable.filter((group) => !moved.includes(group)),
        0,
      );
      const isWorthTrying = isCheaper(withShift(rest, moved, 1), best) && this.canAfford(1);
      if (isWorthTrying && this.shortfall(rest) === 0) extend(rest, moved);
    }
    return best;
  }

  private lowerEachShift(placement: Placement): { placement: Placement; isExhaustive: boolean } {
    const toPlacement = (shifts: readonly number[]): Placement =>
      new Map(this.movable.map((group, index) => [group, shifts[index] ?? 0]));
    const start = this.movable.map((group) => placement.get(group) ?? 0);
    const { values, isExhaustive } = tryEverySmallerValue(
      start,
      start.map(() => ({ least: 0 })),
      {
        isEnough: (shifts) => this.shortfall(toPlacement(shifts)) === 0,
        canAfford: this.trials.openBudget(),
      },
    );
    return { placement: toPlacement(values), isExhaustive };
  }

  /** By how much the placement misses the goal, in milliseconds. */
  private shortfall(placed: Placement): number {
    return getOrInsert(this.shortfalls, this.movable.map((group) => placed.get(group)).join(), () => {
      const simulated = this.simulate(placed);
      return simulated ? Math.max(0, ...findShortfalls(simulated, this.goal).values()) : Infinity;
    });
  }

  private simulate(placed: Placement): ReturnType<TrialSimulator['simulate']> | undefined {
    const moves = [...placed].map(([group, shift]) => formatShiftedSchedules(group, shift));
    if (!moves.every((set) => set !== undefined)) return undefined;
    const only = new Set([...this.staying, ...[...placed.keys()].flatMap(({ dags }) => dags)]);
    return this.trials.simulate(moves.flat(), { only });
  }
}

/** Not every move can be written as one cron expression. */
function* listPossibleShifts(group: TiedDags): Generator<number> {
  for (let shift = 0; shift <= group.maxShift; shift++) if (formatShiftedSchedules(group, shift)) yield shift;
}

function withShift(placed: Placement, groups: readonly TiedDags[], shift: number): Placement {
  return new Map([...placed, ...groups.map((group) => [group, shift] as const)]);
}

/** Fewer schedules moved, or as many by fewer minutes in all. */
function isCheaper(one: Placement, other: Placement): boolean {
  const saving = (cost: (shift: number) => number): number => {
    const [a = 0, b = 0] = [one, other].map((placed) =>
      sum([...placed].map(([{ schedules }, shift]) => schedules.length * cost(shift))),
    );
    return b - a;
  };
  return (saving(Math.sign) || saving((shift) => shift)) > 0;
}

function formatDagIds(dags: readonly Dag[]): string {
  return formatTruncatedList(
    dags.map(({ id }) => code(id)),
    'DAG',
  );
}
