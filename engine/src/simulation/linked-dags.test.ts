import { describe, expect, test } from 'vitest';
import { StepBudget } from '../base/budget';
import { SeededRandom, randomSketch } from '../capacity/testing/random-sketch';
import { buildMultiDagWorkload } from '../limits';
import { dagFromSketch, environmentFromSketch } from '../limits/testing/models';
import { concurrencyOverTime, simulateScheduler } from '.';

/** Two to five DAGs whose assets and triggers point anywhere, so that most workspaces have loops. */
function playRandomDags(seed) {
  const dice = new SeededRandom(seed);
  const sketches = Array.from({ length: dice.between(2, 5) }, () => randomSketch(dice, dice.between(2, 4), ['caps']));
  const environment = environmentFromSketch({ ...sketches[0], version: '2.11.2', parallelism: dice.between(2, 6) });
  const fleet = buildMultiDagWorkload(sketches.map(dagFromSketch), environment);
  const assets = [{}, {}];
  const anyAsset = () => ({ kind: 'asset', asset: assets[dice.between(0, 1)] });
  const anyTrigger = () => ({
    target: dice.between(0, sketches.length - 1),
    waitsForCompletion: dice.chance(0.3),
    logicalDate: () => undefined,
  });
  const inputs = fleet.members.map(({ nodes }, member) => ({
    nextRun: (last) => (last || member > 1 ? undefined : { runAt: member, logicalDate: 0 }),
    durations: nodes.map(() => dice.between(1, 9)),
    slotReleasingNodes: new Set(),
    condition: dice.chance(0.5)
      ? { kind: dice.chance(0.5) ? 'all' : 'any', operands: [anyAsset(), anyAsset()] }
      : undefined,
    links: new Map(
      nodes.map((_, node) => [
        node,
        {
          outlets: dice.chance(0.3) ? [anyAsset().asset] : [],
          triggers: dice.chance(0.2) ? [anyTrigger()] : [],
          sensors: [],
        },
      ]),
    ),
  }));
  return {
    seed,
    fleet,
    history: simulateScheduler({ ...fleet, blindSpotLimit: 'unexplained' }, inputs, 0, new StepBudget(1_000_000)),
  };
}

describe('on seeded random linked DAGs', () => {
  const cases = Array.from({ length: 100 }, (_, seed) => playRandomDags(seed + 1));

  test('loops end within the budget', () => {
    expect(cases.filter(({ history }) => history.incidents.length > 0).length).toBeGreaterThan(30);
  });

  test('no shared limit is ever exceeded', () => {
    for (const { seed, fleet, history } of cases) {
      for (const { size, costs } of fleet.caps.filter(({ per }) => per === 'all')) {
        const holds = [...history.tasks.instances()].map(({ member, node, start, end }) => ({
          start,
          end,
          weight: costs.get(fleet.members[member].firstNodeId + node) ?? 0,
        }));
        expect(
          Math.max(0, ...concurrencyOverTime(holds).map(({ level }) => level)),
          `seed ${seed}`,
        ).toBeLessThanOrEqual(size);
      }
    }
  });

  test('a wait behind others names some other DAG, and no more time than it lasted', () => {
    let checked = 0;
    for (const { seed, history } of cases) {
      for (const [wait, holders] of history.tasks.findHolders(
        [...history.tasks.sharedWaitsOfEachPass()].flat().filter((wait) => wait.behindOthers > 0),
      )) {
        expect(holders.length, `seed ${seed}`).toBeGreaterThan(0);
        expect(holders).not.toContain(wait.record.member);
        expect(wait.behindOthers).toBeLessThanOrEqual(wait.length);
        checked++;
      }
    }
    expect(checked).toBeGreaterThan(100);
  });

  test('a task never waits while every limit has room', () => {
    for (const { seed, history } of cases) {
      const unexplained = [...history.tasks.instances()]
        .flatMap(({ waits }) => waits)
        .filter(({ limit }) => limit === 'unexplained');
      expect(unexplained, `seed ${seed}`).toEqual([]);
    }
  });
});
