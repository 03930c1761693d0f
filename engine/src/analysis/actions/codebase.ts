import { memoised } from '../../base/collections';
import type { Codebase } from '../../fixes';
import type { Dag } from '../../model/dag';
import type { AnalysedFile } from '../answers/readings';
import type { Workspace } from '../workspace/workspace';

/** A view for one request: it does not follow later edits. */
export function codebaseOf(workspace: Workspace): Codebase {
  const { sources, dagFiles } = workspace;
  const users = new Map<string, readonly Dag[]>();
  return {
    root: sources.host.root,
    files: sources.files,
    module: (file) => (file.endsWith('.py') ? sources.module(file) : undefined),
    dagsBuiltWith: (file) => memoised(users, file, () => filesBuiltWith(workspace, file).flatMap(dagsIn)),
    environmentOf(dag) {
      const reading = dagFiles.analyse(dag.file)?.readings.find(({ world }) => world.dags.includes(dag));
      if (!reading) throw new Error('A DAG comes from one of the readings of its file.');
      return reading.environment;
    },
  };
}

/** Unlike a hover, an edit has to know of every user, so this waits for the whole project. */
export function filesBuiltWith({ dagFiles }: Workspace, file: string): AnalysedFile[] {
  const own = dagFiles.analyse(file);
  const uses = file.endsWith('.py')
    ? ({ modules }: AnalysedFile): boolean => modules.has(file)
    : (analysed: AnalysedFile): boolean => dagsIn(analysed).some((dag) => isWrittenIn(file, dag));
  return [...new Set([...(own ? [own] : []), ...dagFiles.all().filter(uses)])];
}

export function dagsIn({ readings }: AnalysedFile): Dag[] {
  return readings.flatMap(({ world }) => world.dags);
}

function isWrittenIn(file: string, dag: Dag): boolean {
  const lists = [dag.arguments, dag.defaultArgs, ...dag.tasks.map((task) => task.arguments)];
  return (
    [dag, ...dag.tasks].some(({ site }) => site.at.file === file) ||
    lists.some(({ known }) => known.some(({ at, nameAt }) => at.file === file || nameAt.file === file))
  );
}
