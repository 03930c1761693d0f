import { uniqueBy } from '../base/collections';
import { spanKey, type Span, isSameSpan } from '../base/span';
import { code, count } from '../base/text';
import { argumentMeaning } from '../facts/renamed-arguments';
import type { Dag } from '../model/dag';
import type { Argument, Arguments } from '../model/datum';
import { walk, type ParsedModule } from '../python/syntax';
import type { Codebase } from './codebase';
import { defaultArgsWays } from './default-args';
import { callersOf } from './forwarding';
import { dagKey, nameOfDags, together, type Proposal, type Way } from './proposal';
import { isReadByKey } from './read-by-key';
import { mayClash } from './set-argument';
import { argumentsAt, entryOf, isYaml, type ArgumentList, type Entry } from './written';
import { functionAround, nodeAt } from './written/nodes';

/** A DAG that is given the misplaced argument, and the value that it has there. */
interface Sharer {
  readonly dag: Dag;
  readonly argument: Argument;
}

/**
 * Every DAG that shares the line gets the argument. If one cannot, the line stays:
 * taking it out would hide that DAG's finding and lose what its author meant.
 */
export function moveToDag(codebase: Codebase, argument: Argument, name: string): Proposal[] {
  const entry = entryOf(codebase, argument);
  if (!entry) return [];
  const sharers = sharersOf(codebase, argument, misplacedIn);
  const lacking = sharers.filter(({ dag }) => !argumentMeaning(dag.arguments, name));
  const candidates = lacking.map((sharer) => ({ ...sharer, ways: giveToDag(codebase, sharer, entry, name) }));
  const helped = candidates.filter(({ ways }) => ways.length > 0);
  if (helped.length === 0) return [];

  const dags = helped.map(({ dag }) => dag);
  const removal = entry.remove(helped.length === 1 ? 'drop' : 'keep');
  const isWhole = helped.length === lacking.length && removal.length > 0 && !isReadByKey(codebase, argument);
  const what = code(argument.name);
  const renaming = name === argument.name ? '' : ` as ${code(name)}`;
  const [some, all] = [dags, lacking.map(({ dag }) => dag)].map((each) => new Set(each.map(dagKey)).size);
  const receivers = some === all ? nameOfDags(dags) : `${some ?? 0} of the ${count(all ?? 0, 'DAG')} that share it`;
  return [
    {
      title: `${isWhole ? 'Move' : 'Copy'} ${what} to ${receivers}${renaming}`,
      ways: together([...helped.map(({ ways }) => ways), ...(isWhole ? [[removal]] : [])]),
      intent: {
        effects: helped.map(({ dag, argument: { value } }) => ({ kind: 'dag-argument', dag, name, value })),
        dagArguments: [name, 'default_args'],
        taskArguments: [argument.name],
        scope: sharers.map(({ dag }) => ({ dag })),
      },
      safety: 'unsafe',
      isPartial: !isWhole,
    },
  ];
}

export function moveToDefaultArgs(codebase: Codebase, argument: Argument): Proposal[] {
  const { name } = argument;
  const entry = entryOf(codebase, argument);
  if (!entry) return [];
  const sharers = sharersOf(codebase, argument, (dag) => [dag.arguments]);
  const waysFor = ({ dag }: Sharer): Way[] => {
    const list = argumentsAt(codebase, dag.site);
    const isFirstDefault =
      !dag.arguments.known.some((each) => each.name === 'default_args') && dag.defaultArgs.known.length === 0;
    if (list && isFirstDefault && isSameSpan(list.entry(name)?.valueAt, entry.valueAt) && !isYaml(entry.valueAt.file)) {
      return [[...entry.rename('default_args'), { at: entry.valueAt, text: list.mapping(name, entry.source) }]];
    }
    const ways = defaultArgsWays(codebase, dag, { name, source: () => entry.source, comment: entry.comment });
    return together([ways, [entry.remove('drop')]]);
  };
  const dags = sharers.map(({ dag }) => dag);
  return [
    {
      title: `Move ${code(name)} to the ${code('default_args')} of ${nameOfDags(dags)}`,
      ways: together(sharers.map(waysFor)),
      intent: {
        effects: sharers.map(({ dag, argument: { value } }) => ({ kind: 'default-argument', dag, name, value })),
        dagArguments: [name, 'default_args'],
        taskArguments: [name],
        scope: dags.map((dag) => ({ dag })),
      },
      safety: 'unsafe',
    },
  ];
}

function sharersOf(codebase: Codebase, { nameAt }: Argument, listsOf: (dag: Dag) => Arguments[]): Sharer[] {
  return codebase.dagsBuiltWith(nameAt.file).flatMap((dag) => {
    const given = listsOf(dag).flatMap(({ known }) => known.filter((each) => isSameSpan(each.nameAt, nameAt)));
    return given.slice(0, 1).map((argument) => ({ dag, argument }));
  });
}

function misplacedIn({ defaultArgs, groups, tasks }: Dag): Arguments[] {
  return [
    defaultArgs,
    ...groups.map((group) => group.defaultArgs),
    ...tasks.flatMap((task) => [task.ownArguments, task.defaultArgs]),
  ];
}

function giveToDag(codebase: Codebase, { dag, argument }: Sharer, entry: Entry, name: string): Way[] {
  const list = argumentsAt(codebase, dag.site);
  const callers = callersOf(codebase, dag.site, name).filter((caller) => !caller.entry && !caller.list.hasUnpacking);
  const places = [
    ...callers,
    ...(list && !mayClash(list, dag.arguments, name) ? [{ list, name, at: dag.site.at }] : []),
  ];
  return uniqueBy(places, ({ at }) => spanKey(at)).flatMap((place) => {
    const source = sourceAt(codebase, argument, entry, place);
    return source === undefined ? [] : [place.list.add(place.name, source, entry.comment)];
  });
}

/** The value as it can be written in another place: the same expression where its names mean the same, else a literal. */
function sourceAt(
  codebase: Codebase,
  argument: Argument,
  entry: Entry,
  to: { list: ArgumentList; at: Span },
): string | undefined {
  const { value, assumed } = argument;
  const [from, target] = [codebase.module(entry.valueAt.file), codebase.module(to.at.file)];
  if (from && target ? travels(from, entry.valueAt, target, to.at) : !from && !target) return entry.source;
  const isLiteral = value.kind === 'bool' || value.kind === 'int' || value.kind === 'string';
  return isLiteral && assumed === undefined ? to.list.literal(value.value) : undefined;
}

function travels(from: ParsedModule, valueAt: Span, target: ParsedModule, to: Span): boolean {
  const value = nodeAt(from, valueAt);
  const names = [...walk(value ?? [])].flatMap((node) => (node.kind === 'Name' ? [node.id] : []));
  if (from !== target)
    return names.every((name) => name === 'int' || (importOf(from, name) ?? 0) === importOf(target, name));
  const scope = functionAround(from, valueAt);
  return !scope || scope === functionAround(from, to) || names.every((name) => importOf(from, name) !== undefined);
}

/** What a name at the top of the module is imported as, such as `datetime.timedelta`. */
function importOf({ body }: ParsedModule, name: string): string | undefined {
  for (const statement of body) {
    if (statement.kind !== 'Import' && (statement.kind !== 'ImportFrom' || statement.level > 0)) continue;
    const alias = statement.names.find((each) => (each.asname ?? each.name.split('.')[0]) === name);
    if (alias) return statement.kind === 'Import' ? alias.name : `${statement.module ?? ''}.${alias.name}`;
  }
  return undefined;
}
