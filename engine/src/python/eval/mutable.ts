import { PyObject, type Traced, type Unknown, type UnknownDetails } from './values';

/** State that can be wound back, so that both arms of an unknown condition can run and be joined. */
export interface Mutable<State = unknown> {
  /** How much `save` copies. */
  readonly size: number;
  save(): State;
  restore(state: State): void;
  /** Becomes what holds whichever of the current state and `other` is the true one. */
  join(other: State, joiner: Joiner): void;
  /** Notes that the passes of an unknown loop have changed it since `before`. */
  markSampled(before: State, rest: Unknown, joiner: Joiner): void;
}

export interface Joiner {
  isSame(a: Traced, b: Traced): boolean;
  /** `a` when the two are the same, otherwise an unknown. */
  either(a: Traced | undefined, b: Traced | undefined): Traced;
  unknown(details?: UnknownDetails): Unknown;
}

/** Variables or attributes. */
export class Namespace extends Map<string, Traced> implements Mutable<Map<string, Traced>> {
  /** Set when an unknown name may have been bound, as by a star import from a package that is not read. */
  rest?: Unknown;

  save(): Map<string, Traced> {
    return new Map(this);
  }

  restore(state: Map<string, Traced>): void {
    this.clear();
    for (const [name, held] of state) this.set(name, held);
  }

  join(other: Map<string, Traced>, joiner: Joiner): void {
    for (const name of new Set([...this.keys(), ...other.keys()])) {
      const [mine, theirs] = [this.get(name), other.get(name)];
      if (mine !== theirs) this.set(name, joiner.either(mine, theirs));
    }
  }

  /** A counter or a string that the passes built up depends on how many there are. An object stands for its kind. */
  markSampled(before: Map<string, Traced>, _rest: Unknown, joiner: Joiner): void {
    for (const [name, held] of before) {
      const now = this.get(name);
      if (now && !(now.value instanceof PyObject) && now.value !== held.value)
        this.set(name, { value: joiner.unknown() });
    }
  }
}
