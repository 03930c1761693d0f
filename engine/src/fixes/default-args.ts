import type { Span } from '../base/span';
import { argumentNamed, type Arguments } from '../model/datum';
import type { Site } from '../model/task';
import { walk, type Expression, type ParsedModule } from '../python/syntax';
import type { Codebase } from './codebase';
import { callersOf } from './forwarding';
import type { Way } from './proposal';
import { mayClash } from './set-argument';
import { argumentsAt, dictionaryAt, entryOf, type ArgumentList, type Entry } from './written';
import { functionAround, nodeAt } from './written/nodes';
import { dictionaryArguments } from './written/python';

/** A key for `default_args`. */
export interface Default {
  readonly name: string;
  /** The value as it is to be written in a given place. */
  readonly source: (place: Pick<ArgumentList, 'literal'>) => string;
  readonly comment?: string;
}

/** A DAG or a group. */
export interface Holder {
  readonly site: Site;
  /** Absent for a group, whose arguments the model does not keep. */
  readonly arguments?: Arguments;
  readonly defaultArgs: Arguments;
}

export function defaultArgsWays(codebase: Codebase, holder: Holder, wanted: Default, askedAt?: Span): Way[] {
  const { site, defaultArgs } = holder;
  const atCallers = callersOf(codebase, site, 'default_args', askedAt).flatMap(({ list, name, entry }) =>
    entry ? intoExisting(codebase, entry, wanted) : [list.hasUnpacking ? [] : asNew(list, name, wanted)],
  );
  const list = argumentsAt(codebase, site);
  const given = holder.arguments && argumentNamed(holder.arguments, 'default_args');
  const entry = list?.entry('default_args') ?? (given && entryOf(codebase, given));
  if (entry) return [...atCallers, ...intoExisting(codebase, entry, wanted)];
  const isRefused = !list || mayClash(list, holder.arguments ?? defaultArgs, 'default_args');
  return isRefused ? atCallers : [...atCallers, asNew(list, 'default_args', wanted)];
}

function asNew(list: ArgumentList, parameter: string, { name, source, comment }: Default): Way {
  return list.add(parameter, list.mapping(name, source(list)), comment);
}

/** Into the dictionary itself; or, since others may share one that has a name, into a copy. */
function intoExisting(codebase: Codebase, entry: Entry, wanted: Default): Way[] {
  const { valueAt } = entry;
  const inline = dictionaryAt(codebase, valueAt);
  if (inline) return [into(inline, wanted)];
  const module = codebase.module(valueAt.file);
  const node = module && nodeAt(module, valueAt);
  if (!node) return [];

  const pair = `${entry.literal(wanted.name)}: ${wanted.source(entry)}`;
  if (node.kind === 'Constant' && node.value === null) return [[{ at: valueAt, text: `{${pair}}` }]];
  const named = node.kind === 'Name' ? dictionaryArguments(module, valueOfName(module, node.id, valueAt)) : undefined;
  const [open, close] = ['Name', 'Attribute', 'Call', 'Subscript'].includes(node.kind) ? ['', ''] : ['(', ')'];
  const copy = [
    { at: { ...valueAt, end: valueAt.start }, text: `{**${open}` },
    { at: { ...valueAt, start: valueAt.end }, text: `${close}, ${pair}}` },
  ];
  return [named ? into(named, wanted) : [], copy];
}

function into(list: ArgumentList, { name, source, comment }: Default): Way {
  const entry = list.entry(name);
  if (entry) return [{ at: entry.valueAt, text: source(entry) }];
  return list.hasUnpacking ? [] : list.add(name, source(list), comment);
}

/** What was last assigned to `name` above `at`, in its function or else in the module. */
function valueOfName(module: ParsedModule, name: string, at: Span): Expression | undefined {
  const statements = [...module.body, ...(functionAround(module, at)?.body ?? [])];
  let value: Expression | undefined;
  for (const node of walk(statements, ({ kind }) => kind !== 'FunctionDef' && kind !== 'ClassDef')) {
    if ((node.kind !== 'Assign' && node.kind !== 'AnnAssign') || node.span.end > at.start) continue;
    const targets = node.kind === 'Assign' ? node.targets : [node.target];
    if (targets.some((target) => target.kind === 'Name' && target.id === name)) value = node.value;
  }
  return value;
}
