import { uniqueBy } from '../../base/collections';
import { spanKey } from '../../base/span';
import { count } from '../../base/text';
import { dagKey, type Proposal, type Way } from '../../fixes';
import type { Finding } from '../../model/finding';
import { beyond, keyOf, type Change } from './comparison';
import { fileOf } from './effects';
import type { Claim, Prover } from './prover';

/** A proposal with the way of writing it that was proved. */
export interface Proved {
  readonly proposal: Proposal;
  readonly claim: Claim;
  /** Everything that changes, when that is more than the title says. */
  readonly spread?: readonly Change[];
}

/** Deep stacks of factories have many; the useful ones are at either end. */
const maxWays = 6;

/** The first way that changes only what the title names; failing that, the one that changes the least besides. */
export function choose(prover: Prover, proposal: Proposal, findings: readonly Finding[] = []): Proved | undefined {
  const { intent, isPartial, safety } = proposal;
  let best: Proved | undefined;
  for (const edits of waysOf(proposal)) {
    const claim = { edits, intent, settles: isPartial ? [] : findings, isSafe: safety === 'safe' };
    const changes = prover.prove(claim);
    if (!changes) continue;
    if (beyond(intent, changes).length === 0) return { proposal, claim };
    const spread = uniqueBy(changes, keyOf);
    if (spread.length < (best?.spread?.length ?? Infinity)) best = { proposal, claim, spread };
  }
  return best;
}

export function chooseFirst(prover: Prover, proposals: readonly Proposal[]): Proved[] {
  for (const proposal of proposals) {
    const proved = choose(prover, proposal);
    if (proved) return [proved];
  }
  return [];
}

/**
 * For proposals that differ only in a pool's name. The first is proved over every DAG that it reaches; the others make
 * the same edit, so they are proved on one DAG file, and cost the same however many files share the line.
 */
export function chooseAlike(prover: Prover, proposals: readonly Proposal[]): Proved[] {
  const proved: Proved[] = [];
  for (const proposal of proposals) {
    const [model] = proved;
    const places = new Set(model?.claim.edits.map(({ at }) => spanKey(at)));
    const edits =
      model && proposal.ways.find((way) => [...places].every((place) => way.some(({ at }) => spanKey(at) === place)));
    if (!model || !edits) {
      const first = choose(prover, proposal);
      if (first) proved.push(first);
      continue;
    }
    const claim = { ...model.claim, edits, intent: proposal.intent };
    const sample = new Set(proposal.intent.effects.slice(0, 1).map(fileOf));
    if (prover.prove(claim, sample)) proved.push({ ...model, proposal, claim });
  }
  return proved;
}

export function titleOf({ proposal: { title }, spread }: Proved): string {
  if (!spread) return title;
  const tasks = spread.filter(({ task }) => task !== undefined).length;
  const dags = count(new Set(spread.map(({ dag }) => dagKey(dag))).size, 'DAG');
  const isOfDags = spread.some(({ task }) => task === undefined);
  return `${title} (edits shared code: changes ${isOfDags ? dags : `${count(tasks, 'task')} in ${dags}`})`;
}

function waysOf({ ways }: Proposal): Way[] {
  const distinct = uniqueBy(ways, (way) => JSON.stringify(way));
  return distinct.length <= maxWays ? distinct : [...distinct.slice(0, maxWays / 2), ...distinct.slice(-maxWays / 2)];
}
