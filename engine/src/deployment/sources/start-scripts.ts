/** What the shell scripts that start a container add to Airflow's environment. */
import { basename, resolve } from 'node:path/posix';
import { assumed, type Fact } from '../../base/fact';
import { code } from '../../base/text';
import type { Mount, Variable } from '../deployment';
import { readEnvFile } from '../formats/env-file';
import type { Lookup } from '../formats/expand';
import { type Command, commandsOf, spoken } from '../formats/shell';
import { sourcesOf } from '../mounts';
import { type Source, sourceAt, type Workspace } from '../workspace';

interface Started {
  /** The last first, as it wins. */
  readonly variables: readonly Variable[];
  readonly sources: readonly string[];
}

interface Shell {
  readonly workspace: Workspace;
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
    const { file, text } = source;
    const allFrom = exportsAll ? 0 : text.search(/^[ \t]*set +(-[a-z]*a[a-z]*|-o +allexport)\b/m);
    const exportsAt = (offset: number): boolean => allFrom >= 0 && allFrom <= offset;
    const steps = [
      ...readEnvFile(source, shell.lookup).variables.flatMap((variable) => {
        const { start } = variable.nameAt;
        const isExported = exportsAt(start) || /\bexport\s/.test(lineUpTo(text, start));
        return isExported && variable.name.startsWith('AIRFLOW_') ? [{ start, variables: [variable] }] : [];
      }),
      ...commandsOf({ text, at: { file, start: 0, end: text.length } }, shell.lookup).flatMap((inner) => {
        const [first] = inner;
        // Any other script is a child process, whose variables end with it.
        if (!first || !['source', '.', 'exec'].includes(first.text)) return [];
        const { start } = first.at;
        return [{ start, variables: visit(inner, first.text !== 'exec' && exportsAt(start), depth + 1) }];
      }),
    ];
    return steps
      .toSorted((a, b) => b.start - a.start)
      .flatMap(({ start, variables }) => (/^\s/.test(lineUpTo(text, start)) ? variables.map(ifReached) : variables));
  };
  const variables = commands.flatMap((words) => visit(words, false, 0).toReversed()).toReversed();
  return { variables, sources: [...sources] };
}

function scriptOf({ workspace, mounts, workdir }: Shell, words: Command): Source | undefined {
  const isLauncher = (word: string): boolean => /^(-.*|source|\.|exec|(ba)?sh|dumb-init|tini)$/.test(basename(word));
  const path = words.map(spoken).find((word) => !isLauncher(word));
  const found = path === undefined ? [] : sourcesOf(mounts, resolve(workdir, path));
  const file = found.find((each) => workspace.files.kindOf(each) === 'file');
  return file === undefined || file.endsWith('.py') ? undefined : sourceAt(workspace, file);
}

function lineUpTo(text: string, offset: number): string {
  return text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset);
}

/** An indented line stands in a condition or a function. */
function ifReached(variable: Variable): Variable {
  const { value, nameAt } = variable;
  const because = `${code(basename(nameAt.file))} reaches this line`;
  const guess: Fact<string> = value.kind === 'declared' ? assumed(value.value, because, value.at) : value;
  return { ...variable, value: guess };
}
