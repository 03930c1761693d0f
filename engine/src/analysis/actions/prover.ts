import { groupBy, memoised } from '../../base/collections';
import { spanKey, type Edit } from '../../base/span';
import { dagKey, type Intent } from '../../fixes';
import type { Dag } from '../../model/dag';
import type { Finding } from '../../model/finding';
import { walk, type ParsedModule } from '../../python/syntax';
import { Findings } from '../findings/findings';
import type { Workspace } from '../workspace/workspace';
import { filesBuiltWith } from './codebase';
import { changesIn, hasNewFault, pairReadings, schedulesAlike, type Change, type Pair } from './comparison';
import { fileOf, holdsIn, isMet } from './effects';
import { overlayOf, type Changes } from './overlay';

/** What some edits are said to do. */
export interface Claim {
  readonly edits: readonly Edit[];
  readonly intent: Intent;
  /** The findings that will be gone. */
  readonly settles: readonly Finding[];
  readonly isSafe: boolean;
}

/** Enough for the cursor to go back and forth between a few places. */
const maxVerdicts = 100;

const latest = new WeakMap<Workspace, { readonly state: readonly unknown[]; readonly prover: Prover }>();

/** The same prover for as long as the project stays as it is, since an editor asks again at every step of the cursor. */
export function proverFor(workspace: Workspace): Prover {
  const { choices, environments, dagFiles } = workspace;
  const state = [choices.peek(), environments.config(), ...dagFiles.all()];
  const last = latest.get(workspace);
  if (last?.state.length === state.length && last.state.every((part, index) => part === state[index]))
    return last.prover;
  const prover = new Prover(workspace);
  latest.set(workspace, { state, prover });
  return prover;
}

/** Tests claims by analysing the project as it would be. It does not follow later edits. */
export class Prover {
  private readonly before: Findings;
  private readonly users = new Map<string, readonly string[]>();

  private readonly verdicts = new Map<string, Change[] | undefined>();

  constructor(private readonly workspace: Workspace) {
    this.before = new Findings(overlayOf(workspace, { edits: [], dagFiles: new Set(), touchesConfiguration: false }));
  }

  /** The tasks and DAGs that change, or `undefined` if the claim fails. `within` narrows the DAG files that are read. */
  prove(claim: Claim, within?: ReadonlySet<string>): Change[] | undefined {
    if (claim.edits.length === 0 || overlap(claim.edits)) return undefined;
    const reach = this.reachOf(claim, within);
    if (this.restsOnStaleText(reach)) return undefined;
    if (this.verdicts.size >= maxVerdicts) this.verdicts.clear();
    return memoised(this.verdicts, keyOf(claim, reach), () => this.verdict(claim, reach));
  }

  private verdict(claim: Claim, reach: Changes): Change[] | undefined {
    const { edits, intent } = claim;
    const overlay = overlayOf(this.workspace, reach);
    if (![...new Set(edits.map(({ at }) => at.file))].every((file) => this.staysWellFormed(file, overlay)))
      return undefined;

    const wanted = intent.effects.find((effect) => effect.kind === 'need-met');
    const [before, after] = [this.workspace, overlay].map(({ dagFiles }) => wanted && dagFiles.analyse(wanted.file));
    if (wanted && !(before && after && isMet(wanted.need, before, after))) return undefined;
    const changes = wanted ? [] : this.compared(claim, overlay, reach.dagFiles);
    return changes && this.findingsAgree(claim, new Findings(overlay), reach) ? changes : undefined;
  }

  private reachOf({ edits, intent, settles }: Claim, within: ReadonlySet<string> | undefined): Changes {
    const edited = [...new Set(edits.map(({ at }) => at.file))];
    const usersOf = (file: string): readonly string[] =>
      memoised(this.users, file, () => filesBuiltWith(this.workspace, file).map((each) => each.file));
    const written = [...new Set([...edited, ...settles.map(({ at }) => at.file)])];
    const files = [...intent.effects.map(fileOf), ...written.flatMap(usersOf)];
    return {
      edits,
      dagFiles: new Set(files.filter((file) => within?.has(file) ?? true)),
      // Python can create pools too.
      touchesConfiguration:
        edited.some((file) => !file.endsWith('.py')) || intent.effects.some(({ kind }) => kind === 'pool-size'),
    };
  }

  private staysWellFormed(file: string, overlay: Workspace): boolean {
    if (!file.endsWith('.py')) return true;
    const [before, after] = [this.workspace, overlay].map(({ sources }) => sources.module(file));
    return before !== undefined && after?.errors.length === 0 && repeatedKeys(after) <= repeatedKeys(before);
  }

  private restsOnStaleText({ edits, dagFiles }: Changes): boolean {
    const { sources } = this.workspace;
    const modules = [...dagFiles].flatMap((file) => [...(this.workspace.dagFiles.analyse(file)?.modules ?? [])]);
    return [...new Set([...edits.map(({ at }) => at.file), ...modules])].some((file) => sources.isStale(file));
  }

  private compared({ intent, isSafe }: Claim, overlay: Workspace, files: ReadonlySet<string>): Change[] | undefined {
    const effects = groupBy(intent.effects, fileOf);
    const changes: Change[][] = [];
    for (const file of files) {
      const before = this.workspace.dagFiles.analyse(file);
      const pairs = before && pairReadings(before, overlay.dagFiles.analyse(file));
      const isHarmless = (pair: Pair): boolean => !hasNewFault(pair) && (!isSafe || schedulesAlike(pair));
      if (!pairs?.every(isHarmless)) return undefined;
      for (const pair of pairs) {
        const found = changesIn(pair, intent);
        if (!found) return undefined;
        changes.push(found);
      }
      if (effects.get(file)?.some((effect) => effect.kind !== 'need-met' && !holdsIn(pairs, effect))) return undefined;
    }
    return changes.flat();
  }

  private findingsAgree(
    { settles, intent }: Claim,
    after: Findings,
    { dagFiles, touchesConfiguration }: Changes,
  ): boolean {
    const local = (findings: Findings): Finding[] => [
      ...[...dagFiles].flatMap((file) => findings.ofDagFile(file)),
      ...(touchesConfiguration ? findings.ofConfiguration() : []),
    ];
    const [old, fresh] = [local(this.before), local(after)];
    if (addsError(old, fresh)) return false;
    // A raised limit may hand over to the next, which is the same rule with other figures.
    if (intent.effects.some(({ kind }) => kind === 'higher-peak')) return true;

    // The rules that look across DAGs are costly, so they run only for a finding that is theirs.
    const known = new Set(old.map(placedIdentityOf));
    const isAcrossDags = (finding: Finding): boolean =>
      !known.has(placedIdentityOf(finding)) && finding.dags.length > 0;
    return settles.some(isAcrossDags)
      ? settlesAll(settles, [...old, ...this.before.acrossDags.all()], [...fresh, ...after.acrossDags.all()])
      : settlesAll(settles, old, fresh);
  }
}

function addsError(old: readonly Finding[], fresh: readonly Finding[]): boolean {
  const isError = ({ severity }: Finding): boolean => severity === 'error';
  return outnumber(fresh.filter(isError), old.filter(isError));
}

/** Of each kind that is to be settled, no more may be left than the old findings that the edit does not claim. */
function settlesAll(settles: readonly Finding[], old: readonly Finding[], fresh: readonly Finding[]): boolean {
  const claimed = new Set(settles.map(placedIdentityOf));
  const kinds = new Set(settles.map(identityOf));
  return !outnumber(
    fresh.filter((finding) => kinds.has(identityOf(finding))),
    old.filter((finding) => !claimed.has(placedIdentityOf(finding))),
  );
}

function keyOf({ edits, intent, settles, isSafe }: Claim, { dagFiles }: Changes): string {
  const parts = [edits, { ...intent, scope: undefined }, settles.map(placedIdentityOf), isSafe, [...dagFiles]];
  return JSON.stringify(parts, (key, value: unknown) => (key === 'dag' ? dagKey(value as Dag) : value));
}

/** Python takes a dictionary that has a key twice, and silently drops one of the values. */
function repeatedKeys({ body }: ParsedModule): number {
  let repeats = 0;
  for (const node of walk(body)) {
    if (node.kind !== 'Dict') continue;
    const keys = node.entries.flatMap(({ key }) => (key?.kind === 'Constant' ? [key.value] : []));
    repeats += keys.length - new Set(keys).size;
  }
  return repeats;
}

/** Outlives an edit, which moves places and changes figures. */
function identityOf({ rule, dags, subject }: Finding): string {
  return JSON.stringify([rule, dags, subject]);
}

function placedIdentityOf(finding: Finding): string {
  return identityOf(finding) + spanKey(finding.at);
}

/** Whether `some` holds more findings of any one kind than `others`. */
function outnumber(some: readonly Finding[], others: readonly Finding[]): boolean {
  const allowed = groupBy(others, identityOf);
  return [...groupBy(some, identityOf)].some(([key, alike]) => alike.length > (allowed.get(key)?.length ?? 0));
}

/** Two edits that start at one place count too, as editors disagree about their order. */
export function overlap(edits: readonly Edit[]): boolean {
  return [...groupBy(edits, ({ at }) => at.file).values()].some((own) => {
    const spans = own.map(({ at }) => at).sort((a, b) => a.start - b.start);
    return spans.some(({ start }, index) => {
      const previous = spans[index - 1];
      return previous !== undefined && (start < previous.end || start === previous.start);
    });
  });
}
