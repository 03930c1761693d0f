import { isDeepStrictEqual } from 'node:util';
import { groupBy, uniqueBy, weakMemo } from '../../base/collections';
import { factValue, type Gap } from '../../base/fact';
import { spanKey } from '../../base/span';
import type { Assumption, ConditionOutcome, Dag, World } from '../../model/dag';
import { type SchedulingField, schedulingFieldsWith } from '../../model/scheduling-fields';
import type { Task } from '../../model/task';
import type { AnalysedDag, DagVariant } from './analysed-dags';

/** The kinds of gap that an unknown condition can cause, broadest first, with what they cover beside the arguments. */
const taskStructureByGapKind: readonly (readonly [Gap['affects'], ((task: Task) => unknown)?])[] = [
  ['tasks', ({ repeats }) => repeats.map(({ kind }) => kind)],
  ['edges', ({ downstream }) => new Set(downstream)],
  ['pool'],
  ['limit', ({ takesSlot }) => takesSlot],
  ['size'],
  [
    'copies',
    ({ repeats, role, skips, waits }) => [
      repeats.map(({ id, copies, sources }) => [id, copies, sources]),
      role,
      skips?.kind === 'downstream' ? factValue(skips.ignoresTriggerRules) : skips,
      factValue(waits),
    ],
  ],
  ['schedule'],
];

const dagFieldsByGapKind = taskStructureByGapKind.map(([kind, structure]) => {
  const isOfKind = ({ affects, conditionAffects = affects }: SchedulingField): boolean => conditionAffects === kind;
  const dagFields = schedulingFieldsWith('dag', 'field').filter(isOfKind);
  const taskFields = schedulingFieldsWith('task', 'field').filter(isOfKind);
  const ofTask = (task: Task): unknown => [
    structure?.(task),
    taskFields.map(({ field }) => factValue<unknown>(task[field])),
  ];
  const ofDag = (dag: Dag): unknown => [
    dagFields.map(({ field }) => factValue<unknown>(dag[field])),
    new Map(dag.tasks.map((task) => [task.id, ofTask(task)])),
  ];
  return [kind, ofDag] as const;
});

/** A gap for each unknown condition that changes this DAG. Conditions that affect only other code give none. */
export function gapsFromWorldDifferences(variants: readonly DagVariant[]): readonly Gap[] {
  return variants.length > 1 ? gapsWithSameIds(variants) : [];
}

// The rules, the lenses and the views all ask, and each pair of worlds is compared.
const gapsWithSameIds = weakMemo((variants: readonly DagVariant[]) =>
  gapsBetweenVariants(variants, (_, other) => other),
);
const gapsWithOtherIds = weakMemo((variants: readonly DagVariant[]) => gapsBetweenVariants(variants, withTaskIdsOf));

/** Like `gapsFromWorldDifferences`, but other ids for the same tasks are no gap: such conditions are in `renaming`. */
export function compareVariants(variants: readonly DagVariant[]): Record<'differences' | 'renaming', readonly Gap[]> {
  const changingTasks = (gaps: readonly Gap[]): Gap[] => gaps.filter(({ affects }) => affects === 'tasks');
  const byId = gapsFromWorldDifferences(variants);
  if (changingTasks(byId).length === 0) return { differences: byId, renaming: [] };
  const differences = gapsWithOtherIds(variants);
  const remaining = new Set(changingTasks(differences).map(conditionGapKey));
  return { differences, renaming: changingTasks(byId).filter((gap) => !remaining.has(conditionGapKey(gap))) };
}

function gapsBetweenVariants(variants: readonly DagVariant[], align: (dag: Dag, other: Dag) => Dag): Gap[] {
  return variants.flatMap((variant, index) =>
    variants.slice(0, index).flatMap((other) => {
      const { dag } = variant.deployed;
      const deciding = decidingConditions(dag, variant.analysis.world, other.analysis.world);
      if (deciding.length === 0 || other.analysis.environment !== variant.analysis.environment) return [];
      const twin = align(dag, other.deployed.dag);
      const [affects] = dagFieldsByGapKind.find(([, of]) => !isDeepStrictEqual(of(dag), of(twin))) ?? [];
      return affects ? deciding.map((gap) => ({ ...gap, affects })) : [];
    }),
  );
}

/** Gives the tasks that only `dag` has the ids that only `model` has, in order, if that gives both the same edges. */
function withTaskIdsOf(model: Dag, dag: Dag): Dag {
  const idsOnlyIn = (one: Dag, other: Dag): string[] => {
    const shared = new Set(other.tasks.map(({ id }) => id));
    return one.tasks.flatMap(({ id }) => (shared.has(id) ? [] : id));
  };
  const newIds = idsOnlyIn(model, dag);
  if (newIds.length === 0) return dag;
  const renamed = new Map(idsOnlyIn(dag, model).map((id, index) => [id, newIds[index]]));
  const rename = (id: string): string => renamed.get(id) ?? id;
  const tasks = dag.tasks.map((task) => ({
    ...task,
    id: rename(task.id),
    downstream: task.downstream.map(rename),
    repeats: task.repeats.map((each) => ({
      ...each,
      id: rename(each.id),
      ...(each.sources && { sources: each.sources.map(rename) }),
    })),
  }));
  const edgesOf = (some: readonly Task[]): unknown => new Map(some.map((task) => [task.id, new Set(task.downstream)]));
  return isDeepStrictEqual(edgesOf(tasks), edgesOf(model.tasks)) ? { ...dag, tasks } : dag;
}

/** How many of the conditions behind this variant come out as they do when their unknown value is set. */
export function countOutcomesNeedingAValue({ analysis, deployed }: DagVariant): number {
  return choicesFor(deployed.dag, analysis.world.choices).filter(({ isAsIfUnset }) => !isAsIfUnset).length;
}

/** States which outcome is shown of each condition in `renaming`. */
export function assumptionsOnTaskIds({ analysis, deployed }: DagVariant, renaming: readonly Gap[]): Assumption[] {
  const keys = new Set(renaming.map(conditionGapKey));
  return choicesFor(deployed.dag, analysis.world.choices)
    .filter(({ gap }) => keys.has(conditionGapKey(gap)))
    .map(({ gap: { at, needs }, subject, outcome }) => ({
      because: `the condition on ${subject} is ${String(outcome)}, which decides what some tasks are called`,
      at,
      needs,
    }));
}

/**
 * The conditions whose outcome differs between two variants of a DAG. It explains a difference in their peaks when
 * `gapsFromWorldDifferences` finds none, as when no single condition separates them.
 */
export function conditionsSeparatingVariants(a: DagVariant, b: DagVariant): Gap[] {
  const { dag } = a.deployed;
  const [mine, theirs] = [a.analysis.world, b.analysis.world];
  const differing = differingConditions(choicesFor(dag, mine.choices), choicesFor(dag, theirs.choices));
  const all = [mine, theirs].flatMap(({ choices }) => choicesFor(dag, choices)).map(({ gap }) => gap);
  return (differing.length > 0 ? differing : all).map((gap) => ({ ...gap, affects: 'size' }));
}

/** The unknown conditions under whose other outcome this DAG is not created. */
export function conditionsForDagToExist({ source, variants }: AnalysedDag): Gap[] {
  const without = source.analyses.filter((analysis) => !variants.some((variant) => variant.analysis === analysis));
  return without.flatMap(({ world }) =>
    variants.flatMap(({ analysis, deployed }) => decidingConditions(deployed.dag, world, analysis.world)),
  );
}

/** The conditions of which one alone, among those that may change `dag`, turns one of the worlds into the other. */
function decidingConditions(dag: Dag, a: World, b: World): Gap[] {
  const [mine = [], theirs = []] = [a, b].map(({ choices, mergedChoices = [choices] }) =>
    mergedChoices.map((each) => choicesFor(dag, each)),
  );
  const differing = mine.flatMap((one) => theirs.map((other) => differingConditions(one, other, 2)));
  return uniqueBy(differing.filter(({ length }) => length === 1).flat(), conditionGapKey);
}

/** Each outcome list of one merged world is compared with every list of the other, so it is grouped once. */
const groupByCondition = weakMemo((choices: readonly ConditionOutcome[]) =>
  groupBy(choices, ({ gap }) => conditionGapKey(gap)),
);

function differingConditions(a: readonly ConditionOutcome[], b: readonly ConditionOutcome[], most = Infinity): Gap[] {
  const theirs = groupByCondition(b);
  const differing: Gap[] = [];
  for (const [key, alike] of groupByCondition(a)) {
    // One line can be evaluated several times, as in a loop, so conditions with the same key are paired in order.
    for (const [index, { outcome, gap }] of alike.entries())
      if (theirs.get(key)?.[index]?.outcome === !outcome && differing.push(gap) >= most) return differing;
  }
  return differing;
}

function choicesFor({ id }: Dag, choices: readonly ConditionOutcome[]): ConditionOutcome[] {
  return choices.filter(({ onlyFor }) => onlyFor?.includes(id) ?? true);
}

function conditionGapKey({ at, reason }: Gap): string {
  return `${spanKey(at)} ${reason}`;
}
