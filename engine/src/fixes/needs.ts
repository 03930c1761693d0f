import { valueOf, type Need } from '../base/fact';
import { code } from '../base/text';
import { editProjectFile } from '../deployment';
import type { Dag } from '../model/dag';
import type { Codebase } from './codebase';
import type { Proposal } from './proposal';

const nouns: Record<Need['kind'], string> = {
  variable: 'Variable',
  env: 'environment variable',
  'map-length': 'the length of',
  'import-root': 'import root',
  package: 'package',
  pool: 'the size of pool',
  setting: 'setting',
};

/** States what a gap needs in `dagcap.toml`. Only the user knows the value, so one that the code accepts stands in. */
export function meetNeed(codebase: Codebase, file: string, need: Need, dags: readonly Dag[]): Proposal {
  const values = need.suggestion === undefined ? placeholders(need, dags) : [need.suggestion];
  const what = code(need.kind === 'import-root' ? (need.suggestion ?? need.name) : need.name);
  return {
    title: `Add ${nouns[need.kind]} ${what} to dagcap.toml${need.suggestion === undefined ? ', for you to fill in' : ''}`,
    ways: values.map((value) => editProjectFile(codebase.files, codebase.root, need, value)),
    intent: { effects: [{ kind: 'need-met', file, need }] },
    safety: 'decision',
  };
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
    case 'setting':
      return [1];
    case 'import-root':
    case 'package':
      return [];
  }
}
