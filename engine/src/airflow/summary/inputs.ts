/** What a task is handed when it runs: the arguments of its function, and the template files that it names. */
import { dirname, join } from 'node:path/posix';
import { readText } from '../../base/files';
import { runNames } from '../../facts/run-context';
import type { Argument } from '../../model/datum';
import {
  BoundMethod,
  Dict,
  type Given,
  type Keyed,
  type PyFunction,
  PyObject,
  type Python,
  type Result,
  Sequence,
  type Traced,
  unwrap,
  type Value,
} from '../../python';
import type { Builder } from '../builder/builder';
import type { DagNode, TaskNode } from '../builder/nodes';
import { XComArg } from '../library';
import { type Bodies, positionOf, pullNamed } from './body';
import { argumentsOf } from './datum';

/** How many tasks in a row may hand a string on. */
const maxHandOffs = 3;

/** A function's `**context`, whose dates stand as the templates that give them. */
class RunContext extends PyObject {
  readonly typeName = 'Context';

  override getItem(py: Python, key: Value): Result {
    return typeof key === 'string' && runNames.includes(key) ? `{{ ${key} }}` : py.unknown('the context of a run');
  }
}

export function givenTo(task: TaskNode, subject: PyFunction, bodies: Bodies, depth = 0): Given {
  const { settings, spec } = task;
  const [positional, named] = ['op_args', 'op_kwargs'].map((name) => settings.get(name)?.value ?? null);
  const callable = settings.get('python_callable')?.value;
  if (callable instanceof BoundMethod && callable.callee === subject)
    return (name) => (positionOf(subject, name) === 0 ? { value: callable.self } : undefined);
  // A wrapper or `functools.partial` may change any argument.
  if (callable !== subject) return () => undefined;
  const isListed = (positional === null || (positional instanceof Sequence && !positional.rest)) && !spec.own.rest;
  const isAllKnown = isListed && !spec.expansion && (named === null || (named instanceof Dict && !named.rest));

  const returned = ({ tasks: [source, another], form }: XComArg, key?: string): Traced | undefined => {
    if (!source?.callable || another || form !== 'whole' || source.spec.expansion || depth >= maxHandOffs)
      return undefined;
    const given = givenTo(source, source.callable, bodies, depth + 1);
    const text =
      key === undefined ? bodies.returnedText(source.callable, given) : bodies.pushedText(source.callable, given, key);
    return text === undefined || text.includes('://') || !text.includes('/') ? undefined : { value: text };
  };
  return (name) => {
    const pull = pullNamed(name);
    const pulled = pull && task.dag?.tasksById.get(pull.task);
    if (pull) return pulled && returned(new XComArg([pulled]), pull.key);
    const held =
      (named instanceof Dict ? named.get(name) : undefined) ??
      (isListed && positional instanceof Sequence ? positional.items[positionOf(subject, name)] : undefined);
    if (held) return held.value instanceof XComArg ? returned(held.value) : held;
    if (!isAllKnown) return undefined;
    if (runNames.includes(name)) return { value: `{{ ${name} }}` };
    if (subject.node.parameters.some((each) => each.name === name && each.role === 'var-keyword'))
      return { value: new RunContext() };
    // Any other default may be a stand-in for a context value, such as `ti=None`.
    const fallback = subject.defaults.get(name);
    return (typeof fallback?.value === 'string' || typeof fallback?.value === 'number') && fallback.value
      ? fallback
      : undefined;
  };
}

/** Airflow renders these as templates, like any argument of an operator. */
export function callArgumentsOf({ settings, spec }: TaskNode): readonly Argument[] {
  const [positional, named] = ['op_args', 'op_kwargs'].map((name) => settings.get(name)?.value);
  const known = new Map<string, Keyed>();
  if (positional instanceof Sequence) positional.items.forEach((item, i) => known.set(`op_args[${i}]`, item));
  if (named instanceof Dict) for (const entry of named.entries.values()) known.set(`op_kwargs[${known.size}]`, entry);
  return argumentsOf({ known }, spec.site.nameAt).known;
}

/** The command that a `@task.bash` function always returns. */
export function returnedCommandOf(task: TaskNode, bodies: Bodies): Argument[] {
  const { callable, spec } = task;
  const value =
    callable && spec.operators.includes('BashOperator')
      ? bodies.returnedText(callable, givenTo(task, callable, bodies))
      : undefined;
  const at = spec.site.nameAt;
  return value === undefined
    ? []
    : [{ name: 'bash_command', value: { kind: 'string', value }, nameAt: at, at, via: [] }];
}

/** The endings in the `template_ext` of the common operators. */
const templateFile = /^[\w./-]+\.(sql|hql|sh|bash)$/;

/** Each argument that names a template file, with the file's text as its value. */
export function templateFilesOf(
  { py }: Builder,
  dag: DagNode,
  dagFile: string,
  given: readonly Argument[],
): Argument[] {
  return given.flatMap((argument) => {
    const { value } = argument;
    return (value.kind === 'list' ? value.items : [value]).flatMap((item): Argument[] => {
      if (item.kind !== 'string' || !templateFile.test(item.value) || item.value.includes('..')) return [];
      const [text] = [dirname(dagFile), ...searchPathOf(dag)].flatMap(
        (folder) => readText(py.system.files, py.system.locate(join(folder, item.value))) ?? [],
      );
      return text === undefined ? [] : [{ ...argument, value: { kind: 'string', value: text } }];
    });
  });
}

function searchPathOf({ settings }: DagNode): string[] {
  const path = unwrap(settings.get('template_searchpath')?.value ?? null);
  const folders = path instanceof Sequence ? path.items.map(({ value }) => unwrap(value)) : [path];
  return folders.filter((folder) => typeof folder === 'string');
}
