import type { Version } from '../base/version';
import { catalogueOf, nameIn } from '../facts/settings';
import { mistakenForLimits, usedIn, usedSettings } from '../facts/settings-used';

export interface SettingDescription {
  /** `section.key`, as the release calls it. */
  readonly name: string;
  readonly type: string;
  readonly default?: string;
  /** One sentence of Markdown, for the settings that limit tasks or are often taken to. */
  readonly meaning?: string;
}

/** `name` is `section.key` under any of its names; `undefined` when the release has no such setting. */
export function describeSetting(name: string, version: Version): SettingDescription | undefined {
  const facts = catalogueOf(version).settings.get(nameIn(name, version) ?? '');
  if (!facts) return undefined;
  const usedName = usedIn(version).get(facts.name);
  if (usedName === undefined) {
    return { ...facts, meaning: [...mistakenForLimits].find(([each]) => nameIn(each, version) === facts.name)?.[1] };
  }
  // Older releases describe nearly every setting as a string.
  const { type, meaning } = usedSettings[usedName];
  return { ...facts, type: type === 'text' ? 'string' : type, meaning: meaning(version) };
}
