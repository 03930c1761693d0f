/** What the syntax of a task's function says alone. */
import { uniqueBy } from '../../base/collections';
import type { Span } from '../../base/span';
import { runNames } from '../../facts/run-context';
import type { Body, ContextRead } from '../../model/task';
import {
  type Expression,
  lastName,
  type Node,
  type NodeOf,
  Outline,
  type PyFunction,
  type Statement,
} from '../../python';
import { clockReadsIn } from './clock';
import { fateOf, isLogged, isLogging } from './flow';

export type CallNode = NodeOf<'Call'>;

export interface DateRead extends ContextRead {
  /** Where the function mentions the value. */
  readonly places: readonly Node[];
}

export interface Survey extends Pick<Body, 'clockReads'> {
  /** Context values that it looks up by key or attribute. */
  readonly contextLookups: readonly DateRead[];
  /** Airflow fills these in only for the task's own function, not for a helper. */
  readonly contextParameters: readonly DateRead[];
  readonly calls: readonly CallNode[];
  /** The first mention of each name that may be a constant of the module. */
  readonly constants: readonly NodeOf<'Name'>[];
  readonly returns: readonly (Expression | undefined)[];
  readonly raisesSkip: boolean;
}

const surveys = new WeakMap<Node, Survey>();

export function surveyOf(subject: PyFunction): Survey {
  const known = surveys.get(subject.node);
  if (known) return known;
  const outline = Outline.of(subject.node);
  const nodes = [...outline.parents.keys()];
  const calls = nodes.filter((node) => node.kind === 'Call');
  const raised = nodes.flatMap((node) => (node.kind === 'Raise' && node.exc ? node.exc : []));
  const survey = {
    calls,
    constants: uniqueBy(
      nodes.filter((node) => node.kind === 'Name').filter(({ id }) => /^[A-Z_]+$|today|yesterday/.test(id)),
      ({ id }) => id,
    ),
    returns: returnsOf(subject, nodes),
    clockReads: clockReadsIn(outline, calls),
    ...contextReadsOf(subject, outline, nodes),
    raisesSkip: raised.some((error) => lastName(error.kind === 'Call' ? error.func : error) === 'AirflowSkipException'),
  };
  surveys.set(subject.node, survey);
  return survey;
}

/** Every expression that may be returned; `undefined` stands for returning nothing. */
function returnsOf({ node }: PyFunction, nodes: readonly Node[]): (Expression | undefined)[] {
  const arms = (value: Expression | undefined): (Expression | undefined)[] =>
    value?.kind === 'IfExp' ? [...arms(value.body), ...arms(value.orelse)] : [value];
  if (node.kind === 'Lambda') return arms(node.body);
  const written = nodes.flatMap((each) => (each.kind === 'Return' ? arms(each.value) : []));
  return alwaysLeaves(node.body) ? written : [...written, undefined];
}

function alwaysLeaves(block: readonly Statement[]): boolean {
  const last = block.at(-1);
  switch (last?.kind) {
    case 'Return':
    case 'Raise':
      return true;
    case 'If':
      return alwaysLeaves(last.body) && alwaysLeaves(last.orelse);
    case 'With':
      return alwaysLeaves(last.body);
    case 'Try':
      return alwaysLeaves([...last.body, ...last.orelse]) && last.handlers.every(({ body }) => alwaysLeaves(body));
    default:
      return false;
  }
}

function contextReadsOf(
  { node }: PyFunction,
  outline: Outline,
  nodes: readonly Node[],
): Pick<Survey, 'contextLookups' | 'contextParameters'> {
  const lookups = nodes.flatMap((each): { name: string; at: Span; reads: readonly Node[] }[] => {
    const key =
      each.kind === 'Subscript'
        ? each.slice
        : each.kind === 'Call' && lastName(each.func) === 'get'
          ? each.args[0]
          : undefined;
    if (each.kind === 'Attribute') return [{ name: each.attr, at: each.attrSpan, reads: [each] }];
    return key?.kind === 'Constant' && typeof key.value === 'string'
      ? [{ name: key.value, at: key.span, reads: [each] }]
      : [];
  });
  const parameters = node.parameters.map(({ name, span }) => ({ name, at: span, reads: outline.usesOf(name) }));
  // A function that calls nothing but a log is a sketch of the real one.
  const onlyLogs = nodes.every(
    (each) => each.kind !== 'Call' || isLogging(each) || isLogged(outline, each) || lastName(each.func) === 'get',
  );
  const judged = (found: typeof lookups): DateRead[] =>
    found
      .filter(({ name }) => runNames.includes(name))
      .map(({ name, at, reads }) => {
        const fate = outline.captured.has(name) ? 'used' : fateOf(outline, reads);
        return { name, at, fate: onlyLogs && fate !== 'shifted' ? 'used' : fate, places: reads };
      });
  return { contextLookups: judged(lookups), contextParameters: judged(parameters) };
}
