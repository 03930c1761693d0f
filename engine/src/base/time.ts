// Lengths of time, in milliseconds.
export const second = 1000;
export const minute = 60 * second;
export const hour = 60 * minute;
export const day = 24 * hour;
export const week = 7 * day;

/** From the shortest to the longest. */
export const calendarUnits = ['second', 'minute', 'hour', 'day', 'week', 'month', 'year'] as const;

/** How a reading of the clock was rounded, as `days_ago` rounds it to a day. */
export interface Rounding {
  readonly unit: (typeof calendarUnits)[number];
  /** Whether it kept the clock's seconds or their fraction, and so still differs at every reading. */
  readonly keepsSeconds: boolean;
}
