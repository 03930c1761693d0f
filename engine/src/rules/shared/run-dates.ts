import type { Span } from '../../base/span';
import { runNames } from '../../facts/run-context';
import type { Argument, Datum } from '../../model/datum';
import type { ContextRead, Task } from '../../model/task';

/** One use of the run's dates or id, in a template or in the task's function. */
export interface RunRead {
  readonly name: string;
  readonly at: Span;
  /** Absent for a read in the task's function. */
  readonly template?: Template;
  /** Absent for a read in a template. */
  readonly fate?: ContextRead['fate'];
}

export interface Template {
  readonly argument: Argument;
  readonly text: string;
  /** What stands between the braces. */
  readonly expression: string;
}

const runName = new RegExp(`(?<![\\w'"]|(?<!dag_run)\\.|\\|\\s*)(?:${runNames.join('|')})\\b`, 'g');

export function runReadsOf(task: Task): RunRead[] {
  const inTemplates = templatesOf(task).flatMap((template) =>
    [...template.expression.matchAll(runName)].map(([name]) => ({ name, at: template.argument.at, template })),
  );
  return [...inTemplates, ...(task.body?.contextReads ?? [])];
}

/** Everything that the task is handed, its documentation left out. */
export function renderedArgumentsOf(task: Task): Argument[] {
  const given = task.arguments.known.filter(({ name }) => !/^(doc|doc_\w+|op_args|op_kwargs)$/.test(name));
  return [...given, ...task.inputs];
}

export function templatesOf(task: Task): Template[] {
  return renderedArgumentsOf(task).flatMap((argument) =>
    textsOf(argument.value).flatMap((text) =>
      [...text.matchAll(/\{[{%]([^{}]*)[}%]\}/g)].map(([, expression = '']) => ({ argument, text, expression })),
    ),
  );
}

/** Every string in the value, as Airflow renders templates inside lists and dictionaries too. */
export function textsOf(value: Datum): readonly string[] {
  switch (value.kind) {
    case 'string':
      return [value.value];
    case 'partial-string':
      return value.parts;
    case 'list':
      return value.items.flatMap(textsOf);
    case 'dict':
      return value.entries.flatMap(([, item]) => textsOf(item));
    default:
      return [];
  }
}
