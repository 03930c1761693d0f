import type { IsCancelled } from '../../base/budget';
import { memoised } from '../../base/collections';
import { valueOf } from '../../base/fact';
import { capacityOf, peakOfTasks } from '../../capacity';
import { buildProblem } from '../../limits';
import type { Capacity } from '../../model/capacity';
import type { Dag } from '../../model/dag';
import type { Environment } from '../../model/environment';
import type { DeployedDag } from '../../rules/deployed-dag';

export function deploy(dag: Dag, environment: Environment, isCancelled: IsCancelled | undefined): DeployedDag {
  const capacities = new Map<number, Capacity>();
  const capacity = (runs: number): Capacity =>
    memoised(capacities, runs, () => capacityOf(buildProblem(dag, environment, runs), { isCancelled }));
  return {
    dag,
    environment,
    capacity,
    get maxActiveRuns() {
      // The solver's figure, as a bug of the release can replace the written one.
      const size = valueOf(capacity(1).limits.find(({ name }) => name === 'max_active_runs')?.size);
      return Number.isFinite(size) ? size : undefined;
    },
    peakOfTasks: (taskIds, runs) => peakOfTasks(buildProblem(dag, environment, runs), taskIds, { isCancelled }),
    replacedBy: (other, elsewhere) => deploy(other, elsewhere, isCancelled),
  };
}
