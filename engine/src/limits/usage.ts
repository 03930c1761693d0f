import { memoised } from '../base/collections';
import type { Cap, NodeId } from './problem';

export interface Instance {
  readonly node: NodeId;
  readonly run: number;
}

/** How much of each cap the running instances hold. */
export class Usage {
  private readonly capsByNode = new Map<NodeId, [Cap, cost: number][]>();
  private readonly held = new Map<Cap, Map<number, number>>();

  constructor(caps: readonly Cap[]) {
    for (const cap of caps) {
      for (const [node, cost] of cap.costs) memoised(this.capsByNode, node, () => []).push([cap, cost]);
    }
  }

  /** The first cap that has no room for the instance, in the order in which the scheduler checks them. */
  blockerOf({ node, run }: Instance): Cap | undefined {
    const isFull = ([cap, cost]: [Cap, number]): boolean => this.heldOf(cap, run) + cost > cap.size;
    return this.capsByNode.get(node)?.find(isFull)?.[0];
  }

  heldOf(cap: Cap, run = 0): number {
    return this.held.get(cap)?.get(scopeOf(cap, run)) ?? 0;
  }

  /** The caps that a task uses, with what it takes of each. */
  chargesOf(node: NodeId): readonly (readonly [Cap, cost: number])[] {
    return this.capsByNode.get(node) ?? [];
  }

  /** Counts instances as running; a negative number gives their room back. */
  add({ node, run }: Instance, instances: number): void {
    for (const [cap, cost] of this.capsByNode.get(node) ?? []) {
      const scopes = memoised(this.held, cap, () => new Map<number, number>());
      scopes.set(scopeOf(cap, run), (scopes.get(scopeOf(cap, run)) ?? 0) + cost * instances);
    }
  }
}

function scopeOf(cap: Cap, run: number): number {
  return cap.per === 'run' ? run : 0;
}
