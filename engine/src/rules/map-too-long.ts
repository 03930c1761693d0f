import { factValue } from '../base/fact';
import { code, count, formatNumber } from '../base/text';
import type { Rule } from './rule';
import { isDeploymentDescribed } from './shared/cluster';
import { taskCallStack, relatedLocationOfFact } from './shared/finding-locations';
import { assumptionSuffix } from './shared/wording';

export const mapTooLong: Rule = {
  id: 'map-too-long',
  severity: 'error',
  summary: 'A task returns a list that is known to be longer than `max_map_length`, and another is mapped over it.',
  *checkDag({ dag, environment }) {
    const { maxMapLength } = environment.settings;
    const limit = factValue(maxMapLength);
    if (limit === undefined) return;
    const mappings = new Map(
      dag.tasks.flatMap(({ repeats }) =>
        repeats.flatMap(({ sources = [], returnedLengths, at }) =>
          sources.map((id, index) => [id, [returnedLengths?.[index], at]] as const),
        ),
      ),
    );
    for (const task of dag.tasks) {
      const [returned, mappedAt] = mappings.get(task.id) ?? [];
      if (!returned || !mappedAt || returned.length <= limit) continue;
      yield {
        at: returned.at,
        frames: taskCallStack(task),
        severity: maxMapLength.kind === 'declared' || isDeploymentDescribed(environment) ? 'error' : 'warning',
        message: `Task ${code(task.id)} fails: it returns ${count(returned.length, 'item')} to map over, and ${code('max_map_length')} is ${formatNumber(limit)}${assumptionSuffix(maxMapLength)}.`,
        related: [
          { at: mappedAt, message: 'The list is mapped over here.' },
          ...relatedLocationOfFact(maxMapLength, `${code('max_map_length')} is set here.`),
        ],
        subject: task.id,
      };
    }
  },
};
