/** A brute force: plays a sketch through every order of starts and finishes. */
import type { Sketch } from '../../limits/testing/models';
import type { Running } from '../../model/capacity';
import {
  activeRuns,
  finishes,
  fitsAll,
  instancesOf,
  isReady,
  settled,
  type Instance,
  type State,
} from './airflow-rules';

export class TooManyStates extends Error {}

export interface Explored {
  peak: number;
  /** Whether exactly these instances were running at some moment. */
  hasSeen(running: readonly Running[]): boolean;
}

export function explore(sketch: Sketch, runs: number, maxStates = 30_000): Explored {
  const instances = instancesOf(sketch, runs);
  const start = settled(
    instances,
    instances.map((): State => 'waiting'),
    sketch,
  );
  const states = new Map([[start.join(), start]]);
  const seen = new Set<string>();
  let peak = 0;
  for (const state of states.values()) {
    const running = instances.filter((_, index) => state[index] === 'running');
    peak = Math.max(peak, running.length);
    seen.add(keyOf(running.map(({ task, run }) => ({ task: task.id, run, copies: 1 }))));
    for (const next of successors(instances, state, sketch)) {
      const after = settled(instances, next, sketch);
      states.set(after.join(), after);
    }
    if (states.size > maxStates) throw new TooManyStates();
  }
  return { peak, hasSeen: (running) => seen.has(keyOf(running)) };
}

function keyOf(running: readonly Running[]): string {
  const names = running.flatMap(({ task, run, runs = 1, copies }) =>
    Array.from({ length: runs * copies }, (_, index) => `${run + (index % runs)}/${task}`),
  );
  return names.sort().join();
}

function* successors(instances: Instance[], state: State[], sketch: Sketch): Generator<State[]> {
  const active = activeRuns(instances, state, sketch);
  const running = instances.filter((_, index) => state[index] === 'running');
  for (const [index, instance] of instances.entries()) {
    if (state[index] === 'running') yield* finishes(instances, state, index, sketch);
    if (state[index] !== 'waiting' || !active.includes(instance.run) || !isReady(instances, state, instance)) continue;
    if (fitsAll([...running, instance], instance, sketch)) yield state.with(index, 'running');
  }
}
