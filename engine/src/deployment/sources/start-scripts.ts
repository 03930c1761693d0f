/** What the commands and scripts that start a container add to Airflow's environment. */
import { basename, resolve } from 'node:path/posix';
import type { Mount, Variable } from '../deployment';
import { expand, type Lookup } from '../formats/expand';
import { type Command, spoken } from '../formats/shell';
import { exportsOf } from '../formats/shell-variables';
import { partAt } from '../formats/text';
import { sourcesOf } from '../mounts';
import { type Source, sourceAt, type ProjectFiles } from '../workspace';
import { roleOf } from './roles';

interface Started {
  /** The last first, as it wins. */
  readonly variables: readonly Variable[];
  readonly sources: readonly string[];
}

interface Shell {
  readonly workspace: ProjectFiles;
  readonly mounts: readonly Mount[];
  readonly workdir: string;
  readonly lookup: Lookup;
}

/** How far scripts that run scripts are followed, which also ends a loop of them. */
const maxDepth = 3;

export function readStartScripts(shell: Shell, commands: readonly Command[]): Started {
  const sources = new Set<string>();
  const visit = (words: Command, exportsAll: boolean, depth: number): Variable[] => {
    const source = depth < maxDepth ? scriptOf(shell, words) : undefined;
    if (!source || sources.has(source.file)) return [];
    sources.add(source.file);
    return exportsOf(source, shell.lookup, exportsAll, (inner, all) => visit(inner, all, depth + 1));
  };
  const variables = commands
    .flatMap((words) => [...assignedBy(words, shell.lookup), ...visit(words, false, 0).toReversed()])
    .toReversed();
  return { variables: variables.filter(({ name }) => name.startsWith('AIRFLOW_')), sources: [...sources] };
}

/** `export NAME=value`, or the same before the command that starts Airflow. */
function assignedBy(words: Command, lookup: Lookup): Variable[] {
  if (words[0]?.text !== 'export' && !roleOf(words)) return [];
  return words.flatMap((word) => {
    const [, name] = /^(\w+)=/.exec(word.text) ?? [];
    if (name === undefined) return [];
    const valueAt = partAt(word, name.length + 1, word.text.length);
    const text = word.text.slice(name.length + 1);
    return [{ name, nameAt: partAt(word, 0, name.length), value: expand({ text, at: valueAt }, lookup), valueAt }];
  });
}

function scriptOf({ workspace, mounts, workdir }: Shell, words: Command): Source | undefined {
  const isLauncher = (word: string): boolean => /^(-.*|source|\.|exec|(ba)?sh|dumb-init|tini)$/.test(basename(word));
  const path = words.map(spoken).find((word) => !isLauncher(word));
  const found = path === undefined ? [] : sourcesOf(mounts, resolve(workdir, path));
  const file = found.find((each) => workspace.files.kindOf(each) === 'file');
  return file === undefined || file.endsWith('.py') ? undefined : sourceAt(workspace, file);
}
