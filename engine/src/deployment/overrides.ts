import { nearMiss } from '../base/near-miss';
import { code } from '../base/text';
import { lastOfAirflow2 } from '../facts/releases';
import { hasEverExisted, keyOf, laterNames } from '../facts/settings';
import { usedNames } from '../facts/settings-used';
import { argumentNames, checkArgument } from './argument-overrides';
import { toInteger } from './formats/scalars';
import { refusalOf } from './resolve/values';

/**
 * A value that the user states. `name` is a setting's name today, `pool:NAME`, `workers`, `workers:NAME` or `schedulers`;
 * on the command line also an argument, as `NAME`, `NAME:DAG_ID` or `NAME:DAG_ID.TASK_ID`.
 */
export interface Override {
  readonly name: string;
  readonly value: string;
}

export interface OverrideError {
  /** A whole sentence, fit to show. */
  readonly error: string;
}

/** Reads `core.parallelism=16`, `pool:api=5`, `workers=3`, `workers:gpu=3` or `schedulers=2`. */
export function parseOverride(text: string): Override | OverrideError {
  const equals = text.lastIndexOf('=');
  const [name, value] = [text.slice(0, equals).trim(), text.slice(equals + 1).trim()];
  if (equals > 0) return checkArgument(name, value) ?? checkOverride(name, value, argumentNames);
  return {
    error: `${code(text)} is not NAME=VALUE, such as \`core.parallelism=16\`, \`pool:api=5\` or \`workers=3\`.`,
  };
}

export function checkOverride(
  written: string,
  value: string,
  alsoKnown: readonly string[] = [],
): Override | OverrideError {
  const least = /^pool:./.test(written)
    ? -1
    : /^workers(:.|$)/.test(written)
      ? 0
      : written === 'schedulers'
        ? 1
        : undefined;
  if (least !== undefined) {
    if ((toInteger(value) ?? -Infinity) >= least) return { name: written, value };
    const range = least < 0 ? 'a whole number of slots, or -1 for no limit' : `a whole number of at least ${least}`;
    return { error: `${code(written)} must be ${range}.` };
  }
  const name = usedNames.find((used) => used === written || laterNames(written).includes(used));
  if (name === undefined) return { error: unusedSetting(written, alsoKnown) };
  // The release is not chosen yet. The last of Airflow 2 takes both a `parallelism` of 0 and several executors.
  const refusal = refusalOf(name, value, lastOfAirflow2);
  return refusal ? { error: `The value of ${code(written)} cannot be used: ${refusal.reason}.` } : { name, value };
}

function unusedSetting(written: string, alsoKnown: readonly string[]): string {
  if (hasEverExisted(written)) return `${code(written)} is an Airflow setting, but no answer depends on it.`;
  const meant =
    usedNames.find((name) => keyOf(name).startsWith(keyOf(written)) && keyOf(written).length > 7) ??
    nearMiss(written, [...usedNames, 'workers', 'schedulers', ...alsoKnown]);
  return `${code(written)} is not a setting that dagcap uses.${meant ? ` Did you mean ${code(meant)}?` : ''}`;
}
