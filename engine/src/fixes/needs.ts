import { valueOf, type Need } from '../base/fact';
import { code } from '../base/text';
import { editProjectFile } from '../deployment';
import type { Dag } from '../model/dag';
import type { Codebase } from './codebase';
import type { Intent, Proposal, Way } from './proposal';

const nouns: Record<Need['kind'], string> = {
  variable: 'Variable',
  env: 'environment variable',
  'map-length': 'the length of',
  'import-root': 'import root',
  package: 'package',
  pool: 'the size of pool',
  setting: 'setting',
};

/**
 * States what a gap needs in `dagcap.toml`; the first of these that can be proved is meant. Only the user knows
 * the value, so one that the code accepts stands in for it, and failing that the line is left as a comment.
 */
export function meetNeed(codebase: Codebase, file: string, need: Need, dags: readonly Dag[]): Proposal[] {
  const stating = (value: string | number): Way => editProjectFile(codebase.files, codebase.root, need, value);
  const what = code(need.kind === 'import-root' ? (need.suggestion ?? need.name) : need.name);
  const title = `Add ${nouns[need.kind]} ${what} to dagcap.toml`;
  const intent: Intent = { effects: [{ kind: 'need-met', file, need }] };
  if (need.suggestion !== undefined) return [{ title, ways: [stating(need.suggestion)], intent, safety: 'decision' }];
  // Its name is a module's, and the file wants a folder.
  if (need.kind === 'import-root') return [];

  const toFillIn = { title: `${title}, for you to fill in`, safety: 'decision' } as const;
  const asComment = stating('').flatMap(({ at, text }) =>
    text.includes('\n') ? { at, text: text.replace(/^(?=[^[\r\n])/m, '# ') } : [],
  );
  return [
    { ...toFillIn, ways: placeholders(need, dags).map(stating), intent },
    { ...toFillIn, ways: [asComment], intent: { effects: [] } },
  ];
}

function placeholders({ kind, name }: Need, dags: readonly Dag[]): (string | number)[] {
  switch (kind) {
    case 'variable':
    case 'env':
      // Text, then whatever `json.loads` or `int` can take.
      return ['value', '["value"]', '1', '{}'];
    case 'pool': {
      const users = dags.flatMap(({ tasks }) => tasks.filter(({ pool }) => valueOf(pool) === name));
      return [users.reduce((most, { poolSlots }) => Math.max(most, valueOf(poolSlots) ?? most), 1)];
    }
    case 'map-length':
      return [1];
    default:
      return [];
  }
}
