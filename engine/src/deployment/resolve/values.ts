import { IANAZone } from 'luxon';
import { nearMiss } from '../../base/near-miss';
import { code } from '../../base/text';
import { type Version } from '../../base/version';
import { holds } from '../../facts/behaviour';
import { type UsedName, usedSettings } from '../../facts/settings-used';
import { toAutoscaleMaximum, toBoolean, toInteger } from '../formats/scalars';
import { executorRefusal } from './executors';

/** Why Airflow would refuse a value, as a clause that never quotes it. */
export interface Refusal {
  readonly reason: string;
  /** The value that was surely meant. */
  readonly meant?: string;
}

/** The text with a whole float written as an integer, where the release takes one. */
export function asRead(name: UsedName, text: string, version: Version): string {
  const isFloat = /^\s*[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?\s*$/i.test(text) && Number.isSafeInteger(Number(text));
  return isFloat && usedSettings[name].type === 'integer' && holds('takesWholeFloats', version)
    ? String(Number(text))
    : text;
}

export function refusalOf(name: UsedName, text: string, version: Version): Refusal | undefined {
  // A boolean ends at a `#`, and so may be followed by any lines.
  const mustBeOneLine = usedSettings[name].type !== 'boolean';
  const refuse = (candidate: string): Refusal | undefined =>
    (mustBeOneLine && candidate.includes('\n') ? { reason: 'it has several lines' } : undefined) ??
    typeRefusal(usedSettings[name].type, candidate) ??
    meaningRefusal(name, candidate, version);
  return withCause(text, (candidate) => refuse(asRead(name, candidate, version)));
}

/** Names the slip that makes a good value bad, where there is one. */
export function withCause(text: string, refuse: (text: string) => Refusal | undefined): Refusal | undefined {
  const refusal = refuse(text);
  if (!refusal) return undefined;
  if (text.trim() === '') return { reason: 'it is empty, and an empty value does not fall back to the default' };
  if (text.includes('\n')) return { reason: 'the indented line below it becomes part of the value' };
  const uncommented = text.split(/[#;]/, 1)[0]?.trim() ?? '';
  if (!refuse(uncommented)) return { reason: 'the comment after it becomes part of the value', meant: uncommented };
  const unquoted = /^(["'“‘])(.*)["'”’]$/.exec(uncommented)?.[2];
  if (unquoted !== undefined && !refuse(unquoted))
    return { reason: 'the quotes are part of the value', meant: unquoted };
  return refusal;
}

export function typeRefusal(type: string, text: string): Refusal | undefined {
  if (type === 'integer' && toInteger(text) === undefined) {
    return { reason: 'it is not a whole number', meant: /^(\d+)\.0$/.exec(text)?.[1] };
  }
  if (type === 'boolean' && toBoolean(text) === undefined) {
    const meant = /^(yes|on|y)$/i.test(text) ? 'True' : /^(no|off|n)$/i.test(text) ? 'False' : undefined;
    return { reason: 'it is not `True` or `False`', meant };
  }
  return undefined;
}

function meaningRefusal(name: UsedName, text: string, version: Version): Refusal | undefined {
  switch (name) {
    case 'core.parallelism':
      return (toInteger(text) ?? 1) < 1 && !holds('zeroParallelismIsUnlimited', version)
        ? { reason: 'from Airflow 3 it must be at least 1, and 0 no longer means no limit' }
        : undefined;
    case 'core.executor':
      return executorRefusal(text, version);
    case 'celery.worker_autoscale':
      return text === '' || toAutoscaleMaximum(text) !== undefined
        ? undefined
        : { reason: 'it is not two whole numbers such as `16,4`' };
    case 'core.default_timezone':
      // `Intl` takes 20 ms to start, so it is not asked about the default.
      return ['system', 'utc', 'UTC'].includes(text) || IANAZone.isValidZone(text)
        ? undefined
        : { reason: 'it is not a time zone' };
    case 'core.dag_ignore_file_syntax':
      return oneOf(text, ['regexp', 'glob']);
    case 'core.default_task_weight_rule':
      return text.includes('.') ? undefined : oneOf(text, ['downstream', 'upstream', 'absolute']);
    default:
      return undefined;
  }
}

function oneOf(text: string, choices: readonly string[]): Refusal | undefined {
  if (choices.includes(text)) return undefined;
  return { reason: `it is not one of ${choices.map(code).join(', ')}`, meant: nearMiss(text, choices) };
}
