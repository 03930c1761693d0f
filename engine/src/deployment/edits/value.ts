import type { Fact } from '../../base/fact';
import { type Files, readText } from '../../base/files';
import type { Edit } from '../../base/span';

export type SettingValue = string | number | boolean;

/** Text that means the same in every format, with or without quotes around it. No setting that we use needs more. */
export function isPlain(text: string): boolean {
  return /^(-?\d+|\w[\w.,+/-]*)$/.test(text);
}

/** Rewrites a value where it is written, inside its quotes. Of an autoscale range, a number replaces the maximum. */
export function editValue(files: Files, fact: Fact<unknown>, value: SettingValue): Edit[] | undefined {
  if (fact.kind !== 'declared' || !isPlain(String(value))) return undefined;
  const { at } = fact;
  const written = readText(files, at.file)?.slice(at.start, at.end) ?? '';
  const range = typeof value === 'number' ? /^\d+(\s*,\s*)(\d+)$/.exec(written) : null;
  if (range) return [{ at, text: `${value}${range[1] ?? ''}${Math.min(Number(value), Number(range[2]))}` }];
  // Anything else is an expression, or a whole command that holds the value somewhere.
  if (!isPlain(written)) return undefined;
  const isCapitalised = typeof value === 'boolean' && /^[A-Z]/.test(written);
  return [{ at, text: isCapitalised ? pythonText(value) : String(value) }];
}

export function pythonText(value: SettingValue): string {
  return value === true ? 'True' : value === false ? 'False' : String(value);
}
