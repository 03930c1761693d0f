import { knownBugsOf } from '../limits';
import type { Rule } from './rule';
import { framesOfTask, placeOfDag, relatedTo } from './shared/places';

export const versionBug: Rule = {
  id: 'version-bug',
  severity: 'warning',
  summary: 'This release of Airflow is known not to honour this limit.',
  *checkDag({ dag, environment }) {
    const bugs = knownBugsOf(dag, environment);
    if (bugs.length === 0) return;
    const tasks = new Map(dag.tasks.map((task) => [task.id, task]));
    for (const { at, isDeclared, effect, fixedIn, limit, task: id, enforced } of bugs) {
      // Nobody relies on a limit that nobody chose.
      if (!isDeclared) continue;
      const task = id === undefined ? undefined : tasks.get(id);
      yield {
        at,
        frames: task ? framesOfTask(task) : placeOfDag(dag).frames,
        message: `Airflow ${environment.version} ${effect}. This is fixed in ${fixedIn}.`,
        related: typeof enforced === 'number' ? [] : relatedTo(enforced, 'This value applies instead.'),
        subject: limit,
      };
    }
  },
};
