import type { Clause, NodeId } from '../../limits';
import type { Condition, Conditions } from './conditions';
import type { Item, Way } from './part';
import { racingClause, sureParents, type Waits } from './waits';

/** Under which of a run's choices a task comes to each state. With none of them, it waits for good. */
export interface Fate extends Record<Clause['state'], Condition> {
  readonly waits: Waits;
  readonly starts: Condition;
  /** When its own decisions skip each task. */
  readonly skips: ReadonlyMap<NodeId, Condition>;
}

const noSkips = new Map<NodeId, Condition>();

/** Follows the trigger rules down the graph, for all outcomes at once. */
export class Fates {
  readonly all: Fate[] = [];

  /** With `decideAlike`, all copies of a task are taken to make the same decisions. */
  constructor(
    graph: readonly Waits[],
    canStart: (node: NodeId) => boolean,
    private readonly logic: Conditions,
    private readonly decideAlike = false,
  ) {
    for (const waits of graph) this.all.push(this.fateOf(waits, canStart(waits.id)));
  }

  itemOf(fate: Fate): Item {
    const { id, node, parents } = fate.waits;
    const runs = node.takesSlot && node.copies > 0 && fate.starts;
    return { id, node, runs, parents, ways: this.waysOf(fate) };
  }

  private fateOf(waits: Waits, canStart: boolean): Fate {
    const { logic } = this;
    const { id, node, skippers } = waits;
    const passedOver = logic.any(skippers.map((skipper) => this.skipBy(skipper, id)));
    const starts = canStart && logic.all([this.holds(node.runsWhen), logic.not(passedOver)]);
    const skips = waits.decisions.length > 0 ? this.skipsOf(waits) : noSkips;
    const skipsItself = logic.all([starts, skips.get(id) ?? false]);
    const success = logic.all([starts, logic.not(skipsItself)]);
    const ruledOut = starts === true ? [] : node.skippedWhen.map((clauses) => this.holds(clauses));
    const skipped = logic.any([skipsItself, passedOver, ...ruledOut]);
    return { waits, starts, skips, success, skipped, done: logic.any([success, skipped]) };
  }

  private skipsOf({ node, decisions }: Waits): Map<NodeId, Condition> {
    const skips = new Map<NodeId, Condition>();
    for (const { isPerCopy, outcomes } of decisions) {
      const choice = this.logic.newChoice(outcomes.length, isPerCopy && !this.decideAlike ? node.repeats.length : 0);
      const sets = outcomes.map((outcome) => new Set(outcome));
      for (const target of new Set(outcomes.flat())) {
        const byOption = sets.map((set) => set.has(target));
        skips.set(target, this.logic.any([skips.get(target) ?? false, this.logic.test(choice, byOption)]));
      }
    }
    return skips;
  }

  private skipBy(skipper: NodeId, target: NodeId): Condition {
    const fate = this.all[skipper];
    return this.logic.all([fate?.success ?? false, fate?.skips.get(target) ?? false]);
  }

  private holds(clauses: readonly Clause[]): Condition {
    return this.logic.all(
      clauses.map(({ needs, of, state }) => this.logic[needs](of.map((parent) => this.all[parent]?.[state] ?? false))),
    );
  }

  /** Absent when the task waits for all of its parents whatever happens. */
  private waysOf({ waits, starts, skipped }: Fate): Way[] | undefined {
    const { id, node, parents, skippers, isSkipAwaited } = waits;
    const countsSkips = isSkipAwaited && skipped !== false;
    if (!countsSkips && skippers.length === 0 && node.runsWhen.every(({ needs }) => needs === 'all')) return undefined;

    const ways = this.waysThrough(node.runsWhen, starts);
    if (countsSkips) {
      for (const clauses of node.skippedWhen) ways.push(...this.waysThrough(clauses, this.holds(clauses)));
      for (const skipper of skippers) ways.push({ when: this.skipBy(skipper, id), after: [skipper] });
    }
    const possible = ways.filter(({ when }) => when !== false);
    return possible.every(({ after }) => after.length === parents.length) ? undefined : possible;
  }

  private waysThrough(clauses: readonly Clause[], when: Condition): Way[] {
    const sure = sureParents(clauses);
    const race = racingClause(clauses);
    if (!race) return [{ when, after: sure }];
    return race.of.map((parent) => ({
      when: this.logic.all([when, this.all[parent]?.[race.state] ?? false]),
      after: sure.includes(parent) ? sure : [...sure, parent],
    }));
  }
}
