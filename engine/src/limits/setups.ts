import { memoised } from '../base/collections';
import { valueOf } from '../base/fact';
import { withAncestors, withDescendants, type Placed } from './order';
import type { NodeId } from './problem';

/**
 * The setups that each task depends on (`get_upstreams_only_setups`). A teardown has those among its parents.
 * Any other task has those upstream of it that have no teardown, or a teardown downstream of the task.
 */
export function setupsByTask(graph: readonly Placed[]): Map<NodeId, NodeId[]> {
  const setups = new Map<NodeId, NodeId[]>();
  const isTeardown = (node: NodeId): boolean => graph[node]?.task.role === 'teardown';
  for (const [setup, { task, children }] of graph.entries()) {
    if (task.role !== 'setup') continue;
    const teardowns = children.filter(isTeardown);
    const scope = teardowns.length > 0 ? withAncestors(graph, teardowns) : undefined;
    const work = [...withDescendants(graph, children)].filter(
      (node) => !isTeardown(node) && (scope?.has(node) ?? true) && !inheritsWait(graph, node, setup),
    );
    for (const node of [...teardowns, ...work]) memoised(setups, node, () => []).push(setup);
  }
  return setups;
}

/** A direct parent comes under the task's own rule, and a line of `all_success` already waits for the setup. */
function inheritsWait(graph: readonly Placed[], node: NodeId, setup: NodeId): boolean {
  const isStrict = (id: NodeId): boolean => valueOf(graph[id]?.task.triggerRule) === 'all_success';
  const parents = graph[node]?.parents ?? [];
  return parents.includes(setup) || (isStrict(node) && parents.every(isStrict));
}
