import { groupBy } from '../../base/collections';
import { valueOf } from '../../base/fact';
import type { Span } from '../../base/span';
import { code, count } from '../../base/text';
import { defaultPool } from '../../model/environment';
import { answerFor } from '../answers/answer';
import { isStale } from '../answers/readings';
import { summaryOfFile } from '../wording/environment';
import type { Voice } from '../wording/voice';
import type { Workspace } from '../workspace/workspace';
import { answerHover } from './answer-hover';
import { meaningOfMaxActiveRuns, meaningOfMaxActiveTasks, meaningOfTaskArgument } from './argument-meanings';
import { widestOf } from './lenses';
import { paragraphs } from './markdown';
import { demandTable, shownDags } from './pools';
import { scheduleHover } from './schedule-hover';
import { targetsAt, type Target } from './targets';

/** The hover on a DAG, a group, a task or one of their arguments. */
export function codeHover(
  workspace: Workspace,
  cursor: Span,
  voice: Voice,
): { at: Span; markdown: string } | undefined {
  const families = [...groupBy(targetsAt(workspace, cursor), ({ dag }) => dag).values()];
  const answers = families.map(([{ dag }]) => answerFor(dag, (deployed) => deployed.capacity(1)));
  const targets = answers.length > 0 ? families[answers.indexOf(widestOf(answers))] : undefined;
  if (!targets) return undefined;

  const [{ at, dag }] = targets;
  const { name, airflow, notes } = summaryOfFile(workspace, dag.source, voice);
  const markdown = paragraphs(
    isStale(dag.source, workspace.sources) ? '*Stale: this is the answer from before the syntax error.*' : undefined,
    body(workspace, targets, voice),
    families.length > 1 ? `This line serves ${count(families.length, 'DAG')}; the widest is shown.` : undefined,
    `Environment ${code(name)}. ${notes.length > 0 ? notes.join(' ') : `Airflow ${airflow}.`}`,
  );
  return { at, markdown };
}

function body(workspace: Workspace, targets: readonly [Target, ...Target[]], voice: Voice): string {
  const [target] = targets;
  const { dag } = target;
  const { deployed } = dag.variants[0];
  const { environment, maxActiveRuns = 1 } = deployed;
  const taskIds = new Set(targets.flatMap((each) => ('task' in each ? [each.task.id] : [])));
  switch (target.kind) {
    case 'dag':
      return answerHover({ dag, runs: 1 }, voice);
    case 'task':
      return answerHover({ dag, runs: 1, taskIds }, voice);
    case 'ignored-argument': {
      const ignored = `**${code(target.argument.name)} is ignored here**: \`default_args\` goes to the tasks, and this is an argument of the DAG.`;
      return paragraphs(ignored, body(workspace, [{ ...target, kind: 'dag-argument' }], voice));
    }
    case 'dag-argument':
      if (target.topic === 'max_active_tasks') {
        return answerHover(
          { dag, runs: 1, explanation: meaningOfMaxActiveTasks(target.argument.name, environment) },
          voice,
        );
      }
      // One run more than the limit shows whether it is the one that binds.
      if (target.topic === 'max_active_runs')
        return answerHover({ dag, runs: maxActiveRuns + 1, explanation: meaningOfMaxActiveRuns }, voice);
      return scheduleHover(deployed, workspace.choices.get('now'), voice);
    case 'task-argument': {
      const { topic, task } = target;
      const actsAcrossRuns =
        topic === 'depends_on_past' ||
        topic === 'wait_for_downstream' ||
        (topic === 'max_active_tis_per_dag' && task.repeats.length === 0);
      const runs = actsAcrossRuns ? Math.max(1, maxActiveRuns) : 1;
      const explanation = meaningOfTaskArgument(topic, task, environment);
      // A trigger rule changes what the task overlaps with, which shows in the DAG as a whole.
      const hover = answerHover(
        { dag, runs, taskIds: topic === 'trigger_rule' ? undefined : taskIds, explanation },
        voice,
      );
      return paragraphs(hover, topic === 'pool' ? sharers(workspace, valueOf(task.pool), dag.source.file) : undefined);
    }
  }
}

/** The other DAGs in the pool, among those analysed so far. */
function sharers({ dagFiles, environments }: Workspace, pool: string | undefined, file: string): string | undefined {
  if (pool === undefined || pool === defaultPool) return undefined;
  const neighbours = dagFiles.known((each) => environments.active(each.file) === environments.active(file));
  const users = shownDags(neighbours).filter(({ dag }) => dag.tasks.some((task) => valueOf(task.pool) === pool));
  return users.length > 1 ? demandTable(pool, users) : undefined;
}
