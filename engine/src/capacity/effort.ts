import { Budget, type IsCancelled } from '../base/budget';

/** For one exact search. Real DAGs need a small part of it; a larger one only delays the answer for a hard graph. */
const maxSearchSteps = 100_000;
/** For all the questions about one problem. Past it, they are answered from the cheap bounds alone. */
const maxSteps = 1_000_000;

/** Meters the work on one problem. The cheap bounds are always worked out; what can explode is cut short. */
export class Effort {
  /** Never runs out: it counts steps and hears a cancellation. */
  readonly budget: Budget;

  constructor(readonly isCancelled?: IsCancelled) {
    this.budget = new Budget(Infinity, isCancelled);
  }

  get isSpent(): boolean {
    return this.budget.spent > maxSteps;
  }

  /** May throw `OutOfSteps`. */
  search<T>(run: (budget: Budget) => T): T {
    const budget = new Budget(maxSearchSteps, this.isCancelled);
    try {
      return run(budget);
    } finally {
      // A step of the search builds objects, where one of the bounds only adds up numbers.
      this.budget.tick(3 * (maxSearchSteps - budget.remaining));
    }
  }
}
