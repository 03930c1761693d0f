import type { Body, Task } from '../../model/task';
import { stringArgument } from './arguments';
import { textsOf } from './run-dates';

type FileUse = Body['localFiles'][number];

/** An absolute path, with any templates in it, and the redirection or option that writes to it. */
const absolutePath =
  /(>>?\s*|\s(?:-o|-O|--output|tee)[ =]+)?['"]?(?<![\w:/.}-])(\/(?!dev\/)\w+\/(?:[\w./-]|\{\{[^{}]*\}\})+)/g;

/** The arguments in which Airflow's own operators name a file on the worker. */
const localPathArguments = ['bash_command', 'filename', 'src', 'file_path', 'filepath', 'local_filepath'];

export function fileUsesOf(task: Task): FileUse[] {
  const inArguments = [...task.ownArguments.known, ...task.inputs]
    .filter(({ name }) => localPathArguments.includes(name))
    .flatMap(({ name, value, at }) => {
      const isDownload =
        name !== 'bash_command' &&
        (task.operators.some((operator) => operator.includes('ToLocal')) ||
          stringArgument(task, 'operation') === 'get');
      // Tidying up is not reading, and a command may be run on another host.
      const texts =
        value.kind === 'partial-string'
          ? []
          : textsOf(value).filter((text) => !/^\s*(rm|ssh|docker|kubectl)\s/.test(text));
      return texts
        .flatMap((text) => [...text.matchAll(absolutePath)])
        .map(([, redirection, path = '']): FileUse => ({
          path,
          mode: redirection !== undefined || isDownload ? 'write' : 'read',
          at,
        }));
    });
  return [...(task.body?.localFiles ?? []), ...inArguments];
}
