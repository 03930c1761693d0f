import { mapFact, valueOf } from '../base/fact';
import { holds } from '../facts/behaviour';
import { defaultScheduleIn } from '../facts/default-schedule';
import type { Dag } from '../model/dag';
import { catchupOf } from '../model/effective';
import type { Environment } from '../model/environment';
import type { Schedule } from '../model/schedule';
import type { Side } from './reading';

/** How the runs in question come about. `undefined` when the schedule is unknown. */
export function runKindOf(dag: Dag, { version }: Environment): 'manual' | 'assets' | 'timed' | undefined {
  return valueOf(mapFact(dag.schedule ?? defaultScheduleIn(version), kindOf));
}

function kindOf({ kind }: Schedule): 'manual' | 'assets' | 'timed' {
  if (kind === 'none') return 'manual';
  return kind === 'assets' ? 'assets' : 'timed';
}

/**
 * Whether a run has a previous one for `depends_on_past` to wait on (`PrevDagrunDep`). With catch-up on,
 * manual runs do not count as previous; a run without a logical date has none.
 */
export function heedsPast(dag: Dag, environment: Environment, side: Side): boolean {
  switch (runKindOf(dag, environment)) {
    case 'timed':
      return true;
    case 'assets':
      return !holds('assetRunsHaveNoLogicalDate', environment.version);
    case 'manual':
      return !side.read(catchupOf(dag, environment), false, true);
    case undefined:
      return side.pick(true, false);
  }
}
