import { code } from '../../base/text';
import { schedulingArguments } from '../../facts/arguments';
import type { Argument } from '../../model/datum';
import { Dict, type Keyed, type Node, Outline, type PyFunction } from '../../python';
import type { Builder } from '../builder/builder';
import type { DagNode, TaskNode } from '../builder/nodes';
import { argumentsOf } from './datum';

/** `load(pool="db")` hands `pool` to the function, and fails the import unless the function takes any keyword. */
export function misdirectedArgumentsOf(
  builder: Builder,
  dag: DagNode,
  task: TaskNode,
): readonly Argument[] | undefined {
  const { callable, settings, spec } = task;
  const named = settings.get('op_kwargs')?.value;
  if (spec.site.form !== 'decorator' || !(named instanceof Dict) || named.size === 0) return undefined;
  // A wrapper may take the argument for itself.
  if (!callable || settings.get('python_callable')?.value !== callable) return undefined;

  const { parameters } = callable.node;
  const catchAll = parameters.find(({ role }) => role === 'var-keyword')?.name;
  const known = new Map<string, Keyed>();
  for (const name of schedulingArguments.task) {
    const held = named.get(name);
    if (!held || parameters.some((parameter) => parameter.name === name)) continue;
    if (catchAll === undefined || !mayRead(callable, catchAll, name)) known.set(name, held);
  }
  if (known.size === 0) return undefined;
  const misdirected = argumentsOf({ known }, spec.site.nameAt).known;
  for (const { name, nameAt } of catchAll === undefined ? misdirected : [])
    builder.fault('argument', `The task's function has no parameter ${code(name)}.`, nameAt, [], dag);
  return misdirected;
}

/** Whether the function does more with its `**kwargs` than look up other keys. */
function mayRead({ node }: PyFunction, catchAll: string, key: string): boolean {
  const outline = Outline.of(node);
  const { parents, captured } = outline;
  const keyOf = (use: Node): Node | undefined => {
    const parent = parents.get(use);
    if (parent?.kind === 'Subscript') return parent.slice;
    const call = parent?.kind === 'Attribute' && parent.attr === 'get' ? parents.get(parent) : undefined;
    return call?.kind === 'Call' ? call.args[0] : undefined;
  };
  const keys = outline.usesOf(catchAll).map(keyOf);
  const readsAll = ['locals', 'vars'].some((name) => outline.usesOf(name).length > 0);
  return readsAll || captured.has(catchAll) || keys.some((each) => each?.kind !== 'Constant' || each.value === key);
}
