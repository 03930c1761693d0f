import { uniqueBy } from '../../base/collections';
import { contains, spanKey, type Span } from '../../base/span';
import type { Dag, Fault, World } from '../../model/dag';
import { argumentNamed, type Argument, type Arguments } from '../../model/datum';
import type { Task } from '../../model/task';
import { framesOfTask, placeOfDag } from './places';

/** An argument, and what it was given to. */
export interface Given {
  readonly argument: Argument;
  readonly to: 'dag' | 'task' | 'default_args';
  /** Those given in the same call or dictionary, itself included. */
  readonly siblings: Arguments;
  readonly frames: readonly Span[];
  /** A generator reads YAML and passes on only what it knows, so a key there cannot fail the import by itself. */
  readonly isKeyword: boolean;
}

/** Every argument written for the DAG, its groups and its tasks, with a name that `isWanted`; each once. */
export function givenArguments(dag: Dag, isWanted: (name: string) => boolean = () => true): Given[] {
  const given: Given[] = [];
  const add = (siblings: Arguments, to: Given['to'], form: string, frames: () => readonly Span[]): void => {
    for (const argument of siblings.known) {
      if (!isWanted(argument.name)) continue;
      given.push({ argument, to, siblings, frames: frames(), isKeyword: to !== 'default_args' && form !== 'yaml' });
    }
  };
  const { frames } = placeOfDag(dag);
  add(dag.arguments, 'dag', dag.site.form, () => frames);
  add(dag.defaultArgs, 'default_args', dag.site.form, () => frames);
  for (const { defaultArgs, site } of dag.groups) {
    add(defaultArgs, 'default_args', site.form, () => [...site.stack, site.nameAt]);
  }
  for (const task of dag.tasks) {
    add(task.ownArguments, 'task', task.site.form, () => framesOfTask(task));
    add(task.defaultArgs, 'default_args', task.site.form, () => framesOfTask(task));
  }
  return uniqueBy(given, ({ argument, to }) => to + spanKey(argument.nameAt) + spanKey(argument.at));
}

export function isFaultOf({ nameAt, at, via }: Argument, fault: Fault): boolean {
  if (fault.kind === 'argument') return contains(fault.at, nameAt) && fault.at.start === nameAt.start;
  return fault.kind === 'value' && [at, nameAt, ...via].some((place) => spanKey(place) === spanKey(fault.at));
}

/** Whether loading the file is known to stop at this argument's name. */
export function isRefused(argument: Argument, { faults }: World): boolean {
  return faults.some((fault) => fault.kind === 'argument' && isFaultOf(argument, fault));
}

export function stringArgument(task: Task, name: string): string | undefined {
  const value = argumentNamed(task.arguments, name)?.value;
  return value?.kind === 'string' ? value.value : undefined;
}
