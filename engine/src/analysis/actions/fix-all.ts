import { groupBy } from '../../base/collections';
import { isAtOrBelow } from '../../base/files';
import type { Edit } from '../../base/span';
import { proposalsFor, type Codebase } from '../../fixes';
import type { Finding } from '../../model/finding';
import type { TextEdit } from '../api';
import { placeKey } from '../findings/agreement';
import type { Checker } from '../findings/checker';
import type { Workspace } from '../workspace/workspace';
import { choose } from './choose';
import { codebaseOf } from './codebase';
import { overlap, Prover, type Claim } from './prover';
import { toTextEdits } from './text-edits';

type Safety = 'safe' | 'unsafe';

/** A fix that collides with an earlier one is left for another call. */
export function fixAll(
  workspace: Workspace,
  checker: Checker,
  paths: readonly string[] | undefined,
  safety: Safety,
): TextEdit[] {
  const codebase = codebaseOf(workspace);
  const prover = new Prover(workspace);
  const isAsked = paths ? isAtOrBelow(paths) : () => true;
  const found = checker.check(paths).filter(({ at }) => isAsked(at.file));
  const claims = apart(
    [...groupBy(found, placeKey).values()].flatMap((findings) => fixOf(codebase, prover, findings, safety)),
  );
  const kept = claims.length > 1 ? compatible(prover, [], claims) : claims;
  return toTextEdits(
    workspace.sources,
    kept.flatMap(({ edits }) => edits),
  );
}

/** Only the best remedy counts: a lesser one is for a person to choose. So is one that changes other DAGs' tasks. */
function fixOf(
  codebase: Codebase,
  prover: Prover,
  findings: readonly [Finding, ...Finding[]],
  safety: Safety,
): Claim[] {
  // What is reported as information may well be meant.
  const allowsUnsafe = safety === 'unsafe' && findings.some(({ severity }) => severity !== 'info');
  const maySuit =
    allowsUnsafe || findings.some(({ remedies }) => remedies.some((remedy) => 'isSafe' in remedy && remedy.isSafe));
  const [best] = maySuit ? proposalsFor(codebase, findings) : [];
  if (!best || best.isPartial || !(best.safety === 'safe' || (best.safety === 'unsafe' && allowsUnsafe))) return [];
  const proved = choose(prover, best, findings);
  return proved && !proved.spread ? [proved.claim] : [];
}

function apart(claims: readonly Claim[]): Claim[] {
  const taken = new Map<string, readonly Edit[]>();
  return claims.filter(({ edits }) => {
    const byFile = [...groupBy(edits, ({ at }) => at.file)].map(
      ([file, own]) => [file, [...(taken.get(file) ?? []), ...own]] as const,
    );
    if (byFile.some(([, all]) => overlap(all))) return false;
    for (const [file, all] of byFile) taken.set(file, all);
    return true;
  });
}

/** `kept`, and as many of `candidates` as still hold when all are applied together. */
function compatible(prover: Prover, kept: readonly Claim[], candidates: readonly Claim[]): readonly Claim[] {
  const all = [...kept, ...candidates];
  if (prover.prove(joined(all))) return all;
  if (candidates.length === 1) return kept;
  const half = Math.ceil(candidates.length / 2);
  return compatible(prover, compatible(prover, kept, candidates.slice(0, half)), candidates.slice(half));
}

function joined(claims: readonly Claim[]): Claim {
  const intents = claims.map(({ intent }) => intent);
  const taskArguments = intents.flatMap((intent) => intent.taskArguments ?? []);
  return {
    edits: claims.flatMap(({ edits }) => edits),
    intent: {
      effects: intents.flatMap(({ effects }) => effects),
      dagArguments: [...new Set(intents.flatMap(({ dagArguments = [] }) => dagArguments))],
      taskArguments: intents.some((intent) => intent.taskArguments === 'any') ? 'any' : [...new Set(taskArguments)],
    },
    settles: claims.flatMap(({ settles }) => settles),
    isSafe: claims.every(({ isSafe }) => isSafe),
  };
}
