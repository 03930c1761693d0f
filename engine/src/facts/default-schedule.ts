import { assumed, type Assumed } from '../base/fact';
import { day } from '../base/time';
import type { Version } from '../base/version';
import { holds } from './behaviour';

const daily = { kind: 'delta', delta: { months: 0, milliseconds: day } } as const;

/** The schedule of a DAG that is given none. */
export function defaultScheduleIn(version: Version): Assumed<typeof daily | { readonly kind: 'none' }> {
  return assumed(holds('defaultScheduleIsDaily', version) ? daily : { kind: 'none' });
}
