import type { Span } from '../base/span';
import type { Task } from '../model/task';
import type { Rule } from './rule';
import { isSensor } from './shared/connections';
import { framesOfTask, relatedTo } from './shared/places';
import { workingTasks } from './shared/pools';
import { runReadsOf, templatesOf } from './shared/run-dates';
import { catchesUp } from './shared/timing';
import { ifAssumed } from './shared/wording';

export const wallClockDate: Rule = {
  id: 'wall-clock-date',
  severity: 'info',
  summary: 'A DAG catches up, yet a task takes its date from the clock and not from the run.',
  *checkDag(deployed) {
    const { dag, environment } = deployed;
    if (!catchesUp(deployed)) return;
    const catchup = dag.catchup ?? environment.settings.catchupByDefault;
    for (const task of workingTasks(dag.tasks)) {
      const [at] = todayReadsOf(task);
      // A task that knows its run's date reads the clock for something else.
      if (!at || isSensor(task) || runReadsOf(task).length > 0) continue;
      yield {
        at,
        frames: framesOfTask(task),
        message: `Every run that catches up works on the same day: catch-up is on${ifAssumed(catchup)}, and this date comes from the clock, not from the run.`,
        related: relatedTo(catchup, 'Catch-up is turned on here.'),
        subject: task.id,
      };
    }
  },
};

const todayInTemplate = /\bmacros\.datetime\.(today\(|(utc)?now\(\)\.(date\(|strftime\(['"][^'"HIMSTXcfs]*['"]))/;
const todayInShell = /(\$\(|`)date (-u )?(-I\b|\+['"]?(%F|%Y-?%m-?%d)['"]?[)`])/;

function todayReadsOf(task: Task): Span[] {
  const inBody = (task.body?.clockReads ?? []).filter(({ asDate }) => asDate);
  const inTemplates = templatesOf(task).filter(({ expression }) => todayInTemplate.test(expression));
  const inCommands = task.arguments.known.filter(
    ({ name, value }) => name === 'bash_command' && value.kind === 'string' && todayInShell.test(value.value),
  );
  return [...inBody, ...inTemplates.map(({ argument }) => argument), ...inCommands].map(({ at }) => at);
}
