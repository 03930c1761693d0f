import type { TriggerRule } from '../facts/trigger-rules';
import type { Clause, NodeId, TaskNode } from './problem';

export type Trigger = Pick<TaskNode, 'runsWhen' | 'skippedWhen'>;

const all = (of: readonly NodeId[], state: Clause['state']): Clause => ({ needs: 'all', of, state });
const any = (of: readonly NodeId[], state: Clause['state']): Clause => ({ needs: 'any', of, state });
const atOnce: Trigger = { runsWhen: [], skippedWhen: [] };
const never = any([], 'done');

/** What a trigger rule comes to in a run where nothing fails (`TriggerRuleDep`, 2.11.2 to 3.3.2). */
export function triggerOf(rule: string, parents: readonly NodeId[], setups: readonly NodeId[]): Trigger {
  if (parents.length === 0) return atOnce;
  // The reader lets no other name through.
  const own = ownTrigger(rule as TriggerRule, parents, setups);
  if (setups.length === 0 || own === atOnce || rule === 'all_done_setup_success') return own;
  return {
    runsWhen: [...own.runsWhen, all(setups, 'success')],
    skippedWhen: [...own.skippedWhen, [any(setups, 'skipped')]],
  };
}

function ownTrigger(rule: TriggerRule, parents: readonly NodeId[], setups: readonly NodeId[]): Trigger {
  const done = all(parents, 'done');
  switch (rule) {
    case 'always':
    case 'dummy':
      return atOnce;
    case 'all_done_setup_success':
      return teardownTrigger(parents, setups);
    case 'all_done':
    case 'none_failed':
      return { runsWhen: [done], skippedWhen: [] };
    case 'none_failed_min_one_success':
    case 'none_failed_or_skipped':
      return { runsWhen: [done, any(parents, 'success')], skippedWhen: [[all(parents, 'skipped')]] };
    case 'one_success':
    case 'one_done':
      return { runsWhen: [any(parents, 'success')], skippedWhen: [[all(parents, 'skipped')]] };
    case 'one_failed':
      return { runsWhen: [never], skippedWhen: [[done]] };
    case 'all_failed':
      return { runsWhen: [never], skippedWhen: [[any(parents, 'done')]] };
    case 'all_skipped':
      return { runsWhen: [all(parents, 'skipped')], skippedWhen: [[any(parents, 'success')]] };
    case 'all_success':
    case 'none_skipped':
    case 'all_done_min_one_success':
      return { runsWhen: [all(parents, 'success')], skippedWhen: [[any(parents, 'skipped')]] };
  }
}

function teardownTrigger(parents: readonly NodeId[], setups: readonly NodeId[]): Trigger {
  const done = all(parents, 'done');
  if (setups.length === 0) return { runsWhen: [done], skippedWhen: [] };
  return { runsWhen: [done, any(setups, 'success')], skippedWhen: [[done, all(setups, 'skipped')]] };
}

/** Whether the task may start while one of its parents has yet to finish. */
export function startsEarly(rule: string, parents: readonly NodeId[]): boolean {
  return (
    rule === 'always' || rule === 'dummy' || (parents.length > 1 && (rule === 'one_success' || rule === 'one_done'))
  );
}

export function needsFailure(rule: string | undefined): boolean {
  return rule === 'one_failed' || rule === 'all_failed';
}
