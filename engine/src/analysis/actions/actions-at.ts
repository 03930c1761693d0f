import { groupBy, uniqueBy } from '../../base/collections';
import { valueOf } from '../../base/fact';
import type { Edit, Span } from '../../base/span';
import {
  dagKey,
  meetNeed,
  poolChoices,
  proposalsFor,
  raiseLimits,
  type Codebase,
  type PoolTarget,
  type Proposal,
} from '../../fixes';
import { poolLimit, type Limit } from '../../model/capacity';
import type { Dag } from '../../model/dag';
import type { Finding } from '../../model/finding';
import type { Action, Location } from '../api';
import { placeKey } from '../findings/agreement';
import type { Checker } from '../findings/checker';
import type { Workspace } from '../workspace/workspace';
import { choose, chooseAlike, chooseFirst, titleOf, type Proved } from './choose';
import { codebaseOf, dagsIn } from './codebase';
import { gapsOf } from './effects';
import { proverFor } from './prover';
import { subjectAt } from './subjects';
import { suppressions } from './suppress';
import { toTextEdits } from './text-edits';

/** A selection can span any number of findings, and nobody reads a menu of all their fixes. */
const maxFindings = 5;

const maxNeeds = 5;

/** Fixes for the findings in `range`, then what can be asked for at its start, then suppressions. */
export function actionsAt(workspace: Workspace, checker: Checker, range: Location): Action[] {
  const { sources } = workspace;
  const { file } = range;
  if (file.endsWith('.py') && (sources.module(file)?.errors.length !== 0 || sources.isStale(file))) return [];
  const selection = sources.spanAt(file, range, { line: range.endLine, column: range.endColumn });
  const cursor = { ...selection, end: selection.start };
  const codebase = codebaseOf(workspace);

  const found = checker.checkKnown(file).filter(({ at }) => touches(at, selection));
  const places = [...groupBy(found, placeKey).values()].slice(0, maxFindings);
  const subject = subjectAt(workspace, codebase, cursor);
  const needs = needsAt(workspace, codebase, cursor, subject);
  if (places.length === 0 && !subject && needs.length === 0) return [];

  const prover = proverFor(workspace);
  const fixes = places.flatMap((findings) =>
    proposalsFor(codebase, findings)
      .flatMap((proposal) => choose(prover, proposal, findings) ?? [])
      .map((proved, rank) => ({
        ...toAction(workspace, proved),
        ...answering(workspace, findings[0]),
        isPreferred: rank === 0 && !proved.spread,
      })),
  );
  const ignores = places.flatMap(([finding]) =>
    suppressions(workspace, finding).map(({ title, edit }) => ({
      ...editing(workspace, title, [edit]),
      ...answering(workspace, finding),
    })),
  );

  const offered = new Set(fixes.map(({ title }) => title));
  const reliefs = reliefsFor(workspace, codebase, subject).filter(({ title }) => !offered.has(title));
  const requests = [
    ...chooseAlike(prover, subject ? poolChoices(codebase, subject) : []),
    ...reliefs.flatMap((proposal) => choose(prover, proposal) ?? []),
    ...needs.flatMap((proposals) => chooseFirst(prover, proposals)),
  ];
  const all = [...fixes, ...requests.map((proved) => toAction(workspace, proved)), ...ignores];
  return uniqueBy(all, ({ edits }) => JSON.stringify(edits));
}

function touches(a: Span, b: Span): boolean {
  return a.file === b.file && a.start <= b.end && b.start <= a.end;
}

/** The ways to lift the peak: from a DAG, any; from a task, those through a limit of its own. */
function reliefsFor({ dagFiles }: Workspace, codebase: Codebase, subject: PoolTarget | undefined): Proposal[] {
  const dags = dagsOf(subject);
  const [dag] = dags;
  // Each of several DAGs has its own figures.
  if (!dag || dags.some((other) => dagKey(other) !== dagKey(dag))) return [];
  const deployed = dagFiles
    .analyse(dag.file)
    ?.readings.flatMap((reading) => reading.dags)
    .find((each) => each.dag === dag);
  const { reliefs = [], limits = [] } = deployed?.capacity(1) ?? {};
  const tasks = subject?.kind === 'tasks' ? subject.tasks.map(({ task }) => task) : [];
  const isOwn = ({ name, tasks: ids }: Limit): boolean =>
    tasks.some(({ id, pool }) => ids?.includes(id) ?? (pool.kind === 'declared' && name === poolLimit(pool.value)));
  return reliefs.flatMap(({ raise }) => {
    const raises = raise.flatMap(({ limit: name, to }) =>
      limits.flatMap((limit) =>
        limit.name === name && to !== undefined && (valueOf(limit.size) ?? to) < to ? [{ limit, to }] : [],
      ),
    );
    return subject?.kind === 'dags' || raises.some(({ limit }) => isOwn(limit))
      ? raiseLimits(codebase, dag, raises)
      : [];
  });
}

/** What the gaps under the cursor need, and those of a DAG under it. */
function needsAt(
  { dagFiles }: Workspace,
  codebase: Codebase,
  cursor: Span,
  subject: PoolTarget | undefined,
): Proposal[][] {
  const asked = new Set(subject?.kind === 'dags' ? dagsOf(subject).map(({ file }) => file) : []);
  const own = dagFiles.analyse(cursor.file);
  const needs = [...new Set([...(own ? [own] : []), ...dagFiles.builtWith(cursor.file)])].flatMap((analysed) =>
    analysed.readings
      .flatMap(gapsOf)
      .flatMap(({ at, needs: need }) =>
        need && (touches(at, cursor) || asked.has(analysed.file)) ? [{ analysed, need }] : [],
      ),
  );
  return uniqueBy(needs, ({ need }) => `${need.kind} ${need.name}`)
    .slice(0, maxNeeds)
    .map(({ analysed, need }) => meetNeed(codebase, analysed.file, need, dagsIn(analysed)));
}

function dagsOf(subject: PoolTarget | undefined): Dag[] {
  if (!subject) return [];
  return (subject.kind === 'tasks' ? subject.tasks : subject.holders).map(({ dag }) => dag);
}

export function toAction(workspace: Workspace, proved: Proved): Action {
  const { followUp } = proved.proposal;
  return { ...editing(workspace, titleOf(proved), proved.claim.edits), ...(followUp && { followUp }) };
}

function editing({ sources }: Workspace, title: string, edits: readonly Edit[]): Action {
  const creates = [...new Set(edits.map(({ at }) => at.file))].filter(
    (file) => sources.snapshot.kindOf(file) === undefined,
  );
  return { title, kind: 'refactor', isPreferred: false, edits: toTextEdits(sources, edits), creates };
}

function answering({ sources }: Workspace, { rule, at }: Finding): Pick<Action, 'kind' | 'finding'> {
  return { kind: 'quickfix', finding: { rule, at: sources.locate(at) } };
}
