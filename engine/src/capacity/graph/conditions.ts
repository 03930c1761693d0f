import { OutOfSteps, type Budget } from '../../base/budget';
import { memoised } from '../../base/collections';

/** Something that a run decides as it goes, such as which way a branch leads. */
export interface Choice {
  /** Choices that are made further upstream have lower numbers. */
  readonly number: number;
  readonly options: number;
  /** How many repeats it lies in: it is made once for each copy of those. */
  readonly depth: number;
}

/** A statement about a run's choices, as a reduced decision diagram, so that equal statements are one object. */
export type Condition = boolean | Test;

interface Test {
  readonly id: number;
  readonly choice: Choice;
  readonly byOption: readonly Condition[];
}

/** Diagrams are walked recursively, one level for each choice. */
const maxChoices = 1000;

/** Makes and combines conditions. The arms of a branch, joined again, reduce to plain `true`. */
export class Conditions {
  private choices = 0;
  private readonly tests = new Map<string, Test>();
  private readonly results = new Map<string, Condition>();
  private readonly supports = new Map<Test, readonly Choice[]>();

  constructor(private readonly budget: Budget) {}

  newChoice(options: number, depth: number): Choice {
    if (this.choices === maxChoices) throw new OutOfSteps();
    return { number: this.choices++, options, depth };
  }

  test(choice: Choice, byOption: readonly Condition[]): Condition {
    const [first = false] = byOption;
    if (byOption.every((condition) => condition === first)) return first;
    this.budget.tick(byOption.length);
    const key = `${choice.number}:${byOption.map(idOf).join()}`;
    return memoised(this.tests, key, () => ({ id: this.tests.size + 2, choice, byOption }));
  }

  all(conditions: readonly Condition[]): Condition {
    return this.fold(conditions, false);
  }

  any(conditions: readonly Condition[]): Condition {
    return this.fold(conditions, true);
  }

  not(condition: Condition): Condition {
    if (typeof condition === 'boolean') return !condition;
    return this.rewrite('!', condition, (branch) => this.not(branch));
  }

  /** What is left of the condition once `choice` has gone the way of `option`. */
  given(condition: Condition, choice: Choice, option: number): Condition {
    if (typeof condition === 'boolean' || condition.choice.number > choice.number) return condition;
    if (condition.choice === choice) return branchOf(condition, choice, option);
    return this.rewrite(`${choice.number}=${option}:`, condition, (branch) => this.given(branch, choice, option));
  }

  /** The choices that the condition depends on. */
  choicesOf(condition: Condition): readonly Choice[] {
    if (typeof condition === 'boolean') return [];
    return memoised(this.supports, condition, () => {
      const reached = new Set([condition]);
      for (const test of reached) for (const next of test.byOption) if (typeof next !== 'boolean') reached.add(next);
      this.budget.tick(reached.size);
      return [...new Set([...reached].map(({ choice }) => choice))];
    });
  }

  private rewrite(name: string, test: Test, convert: (branch: Condition) => Condition): Condition {
    return memoised(this.results, `${name}${test.id}`, () => this.test(test.choice, test.byOption.map(convert)));
  }

  /** `decisive` is the value that settles the whole: false for "and", true for "or". */
  private fold(conditions: readonly Condition[], decisive: boolean): Condition {
    if (conditions.includes(decisive)) return decisive;
    // Starting from the last choice, each step only puts a test on top of what is there.
    const tests = conditions.filter((condition) => typeof condition !== 'boolean');
    tests.sort((a, b) => b.choice.number - a.choice.number);
    return tests.reduce<Condition>((result, test) => this.combine(result, test, decisive), !decisive);
  }

  private combine(a: Condition, b: Condition, decisive: boolean): Condition {
    if (typeof a === 'boolean') return a === decisive ? a : b;
    if (typeof b === 'boolean') return b === decisive ? b : a;
    if (a === b) return a;
    return memoised(this.results, `${a.id}${decisive ? '|' : '&'}${b.id}`, () => {
      const { choice, byOption } = a.choice.number < b.choice.number ? a : b;
      const branches = byOption.map((_, option) =>
        this.combine(branchOf(a, choice, option), branchOf(b, choice, option), decisive),
      );
      return this.test(choice, branches);
    });
  }
}

export function idOf(condition: Condition): number {
  return typeof condition === 'boolean' ? Number(condition) : condition.id;
}

function branchOf(test: Test, choice: Choice, option: number): Condition {
  return test.choice === choice ? (test.byOption[option] ?? false) : test;
}
