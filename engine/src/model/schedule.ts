import type { Span } from '../base/span';
import type { Rounding } from '../base/time';

/** What a DAG's code says about when it runs. What that means in a release is for `schedule/` to say. */
export type Schedule =
  | { readonly kind: 'none' | 'once' | 'continuous' | 'assets' }
  /** A bare string: a cron expression, a preset, or something invalid. */
  | { readonly kind: 'cron'; readonly expression: string }
  | { readonly kind: 'delta'; readonly delta: Delta }
  | {
      readonly kind: 'cron-timetable';
      readonly style: TimetableStyle;
      /** Several for `MultipleCronTriggerTimetable`. */
      readonly expressions: readonly string[];
      readonly zone: string;
      readonly interval?: Delta;
      readonly runImmediately?: boolean | Delta;
    }
  | {
      readonly kind: 'delta-timetable';
      readonly style: TimetableStyle;
      readonly delta: Delta;
      readonly interval?: Delta;
    }
  | { readonly kind: 'events'; readonly dates: readonly Instant[] }
  | { readonly kind: 'assets-or-time'; readonly time: Schedule };

/** A `trigger` run is dated when it starts; an `interval` run is dated at the start of the interval it closes. */
export type TimetableStyle = 'trigger' | 'interval';

/** A Python `datetime`. */
export interface Instant {
  /** The wall-clock reading, as milliseconds since the epoch if it were UTC. */
  readonly wall: number;
  /** An IANA name, `UTC` or an offset such as `UTC+05:30`; absent for a naive date. */
  readonly zone?: string;
  /** The second of two equal readings when clocks go back. */
  readonly fold?: boolean;
  /** Where the clock was read, when the value changes from one parse to the next. */
  readonly movesWith?: Span;
  readonly rounding?: Rounding;
}

/** A `timedelta` or a `relativedelta`; only the latter has months. */
export interface Delta {
  readonly months: number;
  readonly milliseconds: number;
}

/** What a string given as `schedule` says. */
export function scheduleOfText(text: string): Schedule {
  if (text === '@once') return { kind: 'once' };
  return text === '@continuous' ? { kind: 'continuous' } : { kind: 'cron', expression: text };
}
