import { second } from '../../base/time';
import type { LimitName } from '../../model/capacity';
import type { Environment } from '../../model/environment';
import { formatLimitName } from '../../rules';
import type { ChartedTaskInstance } from '../../simulation';
import type { LimitWaitSummary } from './api';

/** Sums up waits by their limit without keeping them. A limit of null is a wait with no limit full. */
export class WaitTally<Limit extends LimitName | null> {
  private readonly byLimit = new Map<Limit, { instances: number; total: number; longest: number }>();

  add(limit: Limit, length: number): void {
    let figures = this.byLimit.get(limit);
    if (!figures) this.byLimit.set(limit, (figures = { instances: 0, total: 0, longest: 0 }));
    figures.instances++;
    figures.total += length;
    figures.longest = Math.max(figures.longest, length);
  }

  /** The highest `rank` first, and otherwise in the order in which the limits first came. */
  summarise(environment: Environment, rank?: 'total' | 'longest'): (LimitWaitSummary & { readonly limit: Limit })[] {
    return [...this.byLimit]
      .sort(([, a], [, b]) => (rank ? b[rank] - a[rank] : 0))
      .map(([limit, { instances, longest }]) => ({
        limit,
        label: limit ? formatLimitName(limit, environment) : 'something else, with no limit full',
        instances,
        longest: longest / second,
      }));
  }
}

/** The limit with the most waiting comes first. */
export function summariseWaitsByLimit(
  stints: readonly ChartedTaskInstance[],
  environment: Environment,
): LimitWaitSummary[] {
  const tally = new WaitTally();
  for (const { waits } of stints) for (const { limit, length } of waits) tally.add(limit, length);
  return tally.summarise(environment, 'total');
}
