import type { Budget } from '../../base/budget';
import { type Span, spanKey } from '../../base/span';
import type { Joiner, Mutable } from './mutable';
import { hashKeyOf, objectsAmong, type Traced, typeNameOf, Unknown, type UnknownDetails, type Value } from './values';

/** How one run treats unknown conditions. */
export interface Plan {
  /** The conditions, by `spanKey`, that cannot be joined and so are decided. `all` once replays have run out. */
  readonly forks: ReadonlySet<string> | 'all';
  /** Outcomes by the key of the unknown. Any other is true. */
  readonly outcomes: ReadonlyMap<string, boolean>;
  /** Whether a condition is worth deciding only to make a name known. */
  readonly isGenerous: boolean;
  /** Sets and listings are read backwards; see `Order`. */
  readonly isReversed?: boolean;
}

export interface Decision {
  readonly condition: Unknown;
  readonly outcome: boolean;
  /** The test as written, and how it came out. It differs from `outcome` for `not x`. */
  readonly at: Span;
  readonly testOutcome: boolean;
  /** What the framework was building each time that the outcome was used. */
  readonly contexts: Set<unknown>;
}

/** Thrown to start the run again, deciding these conditions where it had joined their arms. */
export class Replay extends Error {
  constructor(
    readonly forks: readonly Span[],
    readonly isOptional = false,
  ) {
    super();
  }
}

/** The heap at one moment, copied on write. */
export interface Checkpoint {
  readonly at: Span;
  readonly states: Map<Mutable, unknown>;
}

/**
 * Unknown conditions. Both arms of one are first run and joined, which costs one pass and keeps the unknown local.
 * When an arm turns out to have an effect, or a joined value turns out to matter, the file is replayed with the
 * condition decided, once for each outcome.
 */
export class Branches {
  readonly decisions = new Map<string, Decision>();
  /** How many effects the run has had. */
  effects = 0;
  private isFinished = false;
  /** Checkpoints of arms that are not yet joined. */
  private readonly tentative = new Set<Checkpoint>();
  /** The checkpoints that changes are saved to. */
  private live = new Set<Checkpoint>();
  /** From the key of an unknown to that of the decision which says what it equals. */
  private readonly equalities = new Map<string, string>();

  constructor(
    private readonly plan: Plan,
    private budget: Budget,
    private readonly context: () => unknown,
  ) {}

  /** Whether the code now running may not run at all. */
  get isTentative(): boolean {
    return this.tentative.size > 0;
  }

  isFork(at: Span): boolean {
    return !this.isFinished && (this.plan.forks === 'all' || this.plan.forks.has(spanKey(at)));
  }

  /** How the condition at `at` comes out in this run, or `undefined` when its arms are to be joined. */
  outcome(condition: Unknown, at: Span): boolean | undefined {
    const decided = this.decided(condition);
    if (decided !== undefined || !this.isFork(at)) return decided;
    this.demand(condition);
    return this.decide(condition, at, false);
  }

  /** How a condition comes out in this run, where there are no arms to join. */
  settle(condition: Unknown, at: Span): boolean {
    const outcome = this.outcome(condition, at);
    if (outcome === undefined && !this.isFinished) throw new Replay([at]);
    return outcome ?? true;
  }

  /** Call before an effect that cannot be wound back. */
  commit(): void {
    if (this.isTentative && !this.isFinished) throw new Replay([...this.tentative].map(({ at }) => at));
    this.effects++;
  }

  /** Call when a value matters enough to replay the file, should that make it known. */
  demand(value: Value, isOptional = false): void {
    if (isOptional && !this.plan.isGenerous) return;
    if (!(value instanceof Unknown)) return;
    const causes = [value, ...(value.details.parts ?? [])].filter((part) => part instanceof Unknown);
    const joins = causes.flatMap(({ cause }) => cause.joinedAt ?? []).filter((at) => !this.isFork(at));
    if (joins.length > 0 && !this.isFinished) throw new Replay(joins, isOptional);
  }

  /** From here on nothing is replayed. */
  finish(budget: Budget): void {
    this.budget = budget;
    this.isFinished = true;
    this.live.clear();
    this.tentative.clear();
  }

  willChange(target: Mutable): void {
    for (const { states } of this.live) {
      if (states.has(target)) continue;
      this.budget.tick(1 + (target.size >> 3));
      states.set(target, target.save());
    }
  }

  mark(at: Span): Checkpoint {
    const checkpoint = this.watch(at);
    this.tentative.add(checkpoint);
    return checkpoint;
  }

  /** A checkpoint that only records changes, so effects are still allowed. */
  watch(at: Span): Checkpoint {
    const checkpoint = { at, states: new Map<Mutable, unknown>() };
    this.live.add(checkpoint);
    return checkpoint;
  }

  release(checkpoint: Checkpoint): void {
    this.live.delete(checkpoint);
    this.tentative.delete(checkpoint);
  }

  restore(checkpoint: Checkpoint): void {
    this.apply(checkpoint, (target, state) => target.restore(state));
  }

  join(checkpoint: Checkpoint, joiner: Joiner): void {
    this.apply(checkpoint, (target, state) => target.join(state, joiner));
  }

  /** Runs `action` so that nothing winds its changes back, as a module stays loaded whichever arm imported it. */
  permanently<T>(action: () => T): T {
    const live = this.live;
    this.live = new Set();
    try {
      return action();
    } finally {
      this.live = live;
    }
  }

  private apply(checkpoint: Checkpoint, change: (target: Mutable, state: unknown) => void): void {
    this.release(checkpoint);
    for (const [target, state] of checkpoint.states) {
      this.willChange(target);
      change(target, state);
    }
  }

  /** The outcome that this run has already settled on. */
  decided(condition: Unknown): boolean | undefined {
    if (this.decisions.size === 0) return undefined;
    const { negates, tests } = condition.details;
    if (negates) {
      const outcome = this.decided(negates);
      return outcome === undefined ? undefined : !outcome;
    }
    const used = (key: string | undefined): Decision | undefined => {
      const decision = key === undefined ? undefined : this.decisions.get(key);
      decision?.contexts.add(this.context());
      return decision;
    };
    const own = used(condition.key);
    if (own) return own.outcome;
    const equality = used(this.equalities.get(tests?.key ?? condition.key))?.condition.details.tests;
    if (equality) return tests ? equality.constant === tests.constant : equality.isTrue;
    return tests?.isTrue && used(tests.key)?.outcome === false ? false : undefined;
  }

  private decide(condition: Unknown, at: Span, isNegated: boolean): boolean {
    const { negates, tests } = condition.details;
    if (negates) return !this.decide(negates, at, !isNegated);
    const outcome = this.plan.outcomes.get(condition.key) ?? true;
    this.decisions.set(condition.key, {
      condition,
      outcome,
      at,
      testOutcome: outcome !== isNegated,
      contexts: new Set([this.context()]),
    });
    if (tests && outcome) this.equalities.set(tests.key, condition.key);
    return outcome;
  }
}

/** A loop may join one more on each pass. */
const maxJoinedObjects = 64;

/** Joins values, making an unknown where they differ. */
export function joinerOf(unknown: (details?: UnknownDetails) => Unknown): Joiner {
  const isSame = (a: Traced, b: Traced): boolean =>
    a.value === b.value || (typeNameOf(a.value) === typeNameOf(b.value) && hashKeyOf(a.value) === hashKeyOf(b.value));
  const typeOf = ({ value }: Traced): string | undefined =>
    value instanceof Unknown ? value.details.knownType : typeNameOf(value);
  return {
    isSame,
    unknown,
    either(a, b) {
      if (a && b && isSame(a, b)) return a;
      const knownType = a && b && typeOf(a) === typeOf(b) ? typeOf(a) : undefined;
      const inputs = [a?.value ?? null, b?.value ?? null];
      return { value: unknown({ knownType, inputs, among: objectsAmong(inputs)?.slice(0, maxJoinedObjects) }) };
    },
  };
}
