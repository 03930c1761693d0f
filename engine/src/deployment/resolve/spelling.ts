import { nearMiss } from '../../base/near-miss';
import type { Version } from '../../base/version';
import { isNewerThanKnown } from '../../facts/releases';
import { catalogueOf, hasEverExisted, isRetired, keyOf, laterNames, nameIn, sectionOf } from '../../facts/settings';
import { mistakenForLimits, usedIn } from '../../facts/settings-used';
import type { Option } from '../deployment';

/** What a written name is to one release. `name` is always that release's own. */
export type Naming =
  | { readonly kind: 'current' | 'alias' | 'dead'; readonly name: string }
  /** The `_cmd` or `_secret` form of a setting. */
  | { readonly kind: 'indirect'; readonly name: string }
  /** `isSure` is false when the writer may have meant something else, so that no edit is safe. */
  | { readonly kind: 'slip'; readonly name: string; readonly isSure: boolean }
  | { readonly kind: 'foreign' };

/** Sections whose keys are the user's or a library's own. */
const openSections = /_(options|configs|kwargs|variables|selectors|annotations|labels|secrets)$/;

export function namingOf({ setting, notation }: Option, version: Version): Naming {
  const { settings, aliases } = catalogueOf(version);
  const alias = aliases.get(setting);
  if (alias !== undefined) return { kind: 'alias', name: alias };
  if (settings.has(setting) || notation === 'fixed') return { kind: 'current', name: setting };
  if (hasEverExisted(setting)) return namingOfAnotherRelease(setting, version);
  const stem = setting.replace(/_(cmd|secret)$/, '');
  if (hasEverExisted(stem)) return { kind: 'indirect', name: nameIn(stem, version) ?? stem };
  return setting.includes('.') ? namingOfSlip(setting, version) : namingOfMisshapen(setting, version);
}

function namingOfAnotherRelease(setting: string, version: Version): Naming {
  const name = nameIn(setting, version);
  if (name === undefined) return { kind: 'foreign' };
  if (laterNames(setting).includes(name))
    return isRetired(setting, version) ? { kind: 'dead', name } : { kind: 'foreign' };
  // A name that came later. Providers rename on their own timetable, so only our own settings are certain.
  return usedIn(version).has(name) ? { kind: 'slip', name, isSure: true } : { kind: 'foreign' };
}

/** A name without Airflow's shape, such as `AIRFLOW__CORE_PARALLELISM` or a bare `parallelism`. */
function namingOfMisshapen(written: string, version: Version): Naming {
  const flat = (name: string): string =>
    name
      .trim()
      .toLowerCase()
      .replace(/[^a-z\d]+/g, '_');
  // Images have variables of their own with single underscores, such as `AIRFLOW_SMTP_HOST`.
  const names = written.includes('__') ? catalogueOf(version).settings.keys() : usedIn(version).keys();
  const spellings = (name: string): string[] => [`airflow_${flat(name)}`, flat(name), keyOf(name)];
  const name = [...names].find((each) => spellings(each).includes(flat(written)));
  return name === undefined ? { kind: 'foreign' } : { kind: 'slip', name, isSure: true };
}

function namingOfSlip(setting: string, version: Version): Naming {
  const used = [...usedIn(version).keys()];
  // A release newer than the table has settings that we have not seen.
  const names = isNewerThanKnown(version) ? used : [...catalogueOf(version).settings.keys()];
  const tidy = setting.toLowerCase().replaceAll(' ', '').replaceAll('-', '_');
  const [section, key] = [sectionOf(tidy), keyOf(tidy)];
  const slip = (name: string, isSure = true): Naming => ({ kind: 'slip', name, isSure });

  const tidied = tidy === setting ? undefined : nameIn(tidy, version);
  if (tidied !== undefined) return slip(tidied);
  if (openSections.test(section)) return { kind: 'foreign' };
  const siblings = names.filter((name) => sectionOf(name) === section);
  const homes = names.filter((name) => keyOf(name) === key);
  if (siblings.length === 0) {
    // `[worker]` is no section of anybody's own.
    if (section === 'worker' && key === 'worker_concurrency') return slip('celery.worker_concurrency');
    const meant = nearMiss(section, homes.map(sectionOf));
    return meant === undefined ? { kind: 'foreign' } : slip(`${meant}.${key}`);
  }
  const usedHome = homes.find((name) => used.includes(name) || mistakenForLimits.has(name));
  if (usedHome !== undefined) return slip(usedHome);
  const meant = nearMiss(key, siblings.map(keyOf));
  if (meant !== undefined) return slip(`${section}.${meant}`);
  const [onlyHome] = homes;
  // A short key such as `timeout` may be one that a newer provider has added to its section.
  if (onlyHome !== undefined && homes.length === 1 && key.split('_').length > 2) return slip(onlyHome, false);
  const whole = used.find((name) => sectionOf(name) === section && isShortFor(key, keyOf(name)));
  return whole === undefined ? { kind: 'foreign' } : slip(whole, false);
}

/** `concurrency` is a part of `worker_concurrency`, and `default_pool_slots` some words of a longer name. */
function isShortFor(written: string, key: string): boolean {
  const wordsOf = (name: string): string[] =>
    name.split('_').map((word) => (word === 'size' ? 'count' : word.replace(/s$/, '')));
  const [words, all] = [wordsOf(written), wordsOf(key)];
  return `_${key}_`.includes(`_${written}_`) || (words.length > 1 && words.every((word) => all.includes(word)));
}
