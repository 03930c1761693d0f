// Each plan is replayed through `--set`, judged from the start times of the tasks, and compared with plain enumeration.
import { describe, expect, test } from 'vitest';
import { day } from '../../base/time';
import { grammars } from '../../testing/grammars';
import { memoryFiles, parseFixture, root } from '../../testing/memory-files';
import { now, projectOf } from '../../testing/project';
import { openWorkspace } from '../../workspace/workspace';
import { selectDagsToSimulate } from '../timelines/simulate-day';
import { simulatePeriod } from '../timelines/simulate-period';
import { randomWorkspace, setOf } from './testing/workspaces';

const seeds = Array.from({ length: Number(process.env.DAGCAP_SEEDS ?? 8) }, (_, index) => index + 1);
const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

/** No DAG here reaches a limit of its own, so all the time from ready to started is a wait for a shared limit. */
function judgeOf(fixture, maxWait) {
  const workspace = openWorkspace({ root, files: memoryFiles(parseFixture(fixture)), grammars }, { now });
  const start = Math.floor(now / day) * day;
  return (overrides) => {
    workspace.userOptions.set({ now, overrides });
    const { dags, environment } = selectDagsToSimulate(workspace);
    const { history } = simulatePeriod(dags, environment, { start, end: start + day, maxInstances: 10_000 });
    return [...history.tasks.slotRecords()].every((record) => record.start - record.ready <= maxWait * 1000);
  };
}

describe.each(['raise', 'shrink'])('%s', (mode) => {
  test.each(seeds)('gives the least pool, then workers, then parallelism that meet the goal: seed %i', (seed) => {
    const { fixture, limits, maxWait } = randomWorkspace(seed);
    const meetsGoal = judgeOf(fixture, maxWait);
    const plan = projectOf(fixture).planDeployment({ maxWait, mode });
    expect(plan.reachable).toBe(true);
    expect(meetsGoal(setOf(plan))).toBe(true);

    const names = ['pool:db', 'workers:default', 'core.parallelism'];
    const present = [limits.pool, limits.workers, limits.parallelism];
    const least = mode === 'shrink' ? [limits.pool, 1, 1] : present;
    const planned = names.map((name, index) =>
      Number(
        setOf(plan)
          .find((set) => set.startsWith(name))
          ?.split('=')[1] ?? present[index],
      ),
    );
    const isEnough = (values) => meetsGoal(values.map((value, index) => `${names[index]}=${value}`));
    for (const [index, value] of planned.entries())
      for (const smaller of range(least[index], value - 1)) expect(isEnough(planned.with(index, smaller))).toBe(false);

    // No workspace has more than 16 tasks, and a worker runs two.
    const all = range(least[0], 16).flatMap((pool) =>
      range(least[1], 8).flatMap((workers) => range(least[2], 16).map((parallelism) => [pool, workers, parallelism])),
    );
    expect(planned).toEqual(all.find(isEnough));
  });
});

test.each(seeds)('staggering moves the fewest schedules by the fewest minutes: seed %i', (seed) => {
  const { fixture, dags, maxWait } = randomWorkspace(seed);
  const meetsGoal = judgeOf(fixture, maxWait);
  const plan = projectOf(fixture).planDeployment({ maxWait, mode: 'stagger' });
  const isEnough = (shifts) =>
    meetsGoal(
      dags.map(
        ({ id, minute }, index) =>
          `schedule:${id}=${(minute + shifts[index]) % 60} ${2 + Math.floor((minute + shifts[index]) / 60)} * * *`,
      ),
    );
  expect(meetsGoal(setOf(plan))).toBe(plan.reachable);
  expect(plan.reachable).toBe(isEnough(dags.map((_, index) => 60 * index)));
  if (!plan.reachable) return;

  const planned = dags.map(({ id }) => plan.changes.find(({ dag }) => dag === id)?.minutes ?? 0);
  for (const [index, shift] of planned.entries())
    for (const smaller of range(0, shift - 1)) expect(isEnough(planned.with(index, smaller))).toBe(false);

  const costOf = (shifts) => 1000 * shifts.filter(Boolean).length + shifts.reduce((a, b) => a + b);
  const cheaper = dags
    .reduce((all) => all.flatMap((shifts) => range(0, 20).map((shift) => [...shifts, shift])), [[]])
    .filter((shifts) => costOf(shifts) < costOf(planned));
  expect(cheaper.find(isEnough)).toBeUndefined();
});
