import { describe, expect, test } from 'vitest';
import { StepBudget, OutOfSteps } from '../base/budget';
import { declaredFact } from '../base/fact';
import { solveCapacity } from '../capacity';
import { bruteForcePeak, TooManyStates } from '../capacity/testing/explorer';
import { SeededRandom, randomSketch } from '../capacity/testing/random-sketch';
import { buildMultiDagWorkload, buildCapacityProblem, releasesSlotWhileWaiting } from '../limits';
import {
  at,
  dagFromSketch,
  environmentFromSketch,
  taskSketchIds,
  chainTasks,
  numberedTasks,
} from '../limits/testing/models';
import { concurrencyOverTime, peakRunningTasks, simulateScheduler } from '.';

/** Plays `runs` runs of each DAG, all due at 0. `templateLength` gives a task's duration. */
function play(sketches, { runs = 1, lengthOf = () => 1, edit = (task) => task, environment = undefined } = {}) {
  const dags = [sketches]
    .flat()
    .map(dagFromSketch)
    .map((dag) => ({ ...dag, tasks: dag.tasks.map(edit) }));
  const fleet = buildMultiDagWorkload(dags, environment ?? environmentFromSketch([sketches].flat()[0]));
  const demands = fleet.members.map(({ tasks }) => ({
    nextRun(last) {
      const logicalDate = (last?.logicalDate ?? 0) + 1;
      return logicalDate <= runs ? { runAt: 0, logicalDate } : undefined;
    },
    durations: tasks.map(({ id }) => lengthOf(id)),
    slotReleasingNodes: new Set(tasks.flatMap((task, node) => (releasesSlotWhileWaiting(task) ? [node] : []))),
  }));
  const history = simulateScheduler(fleet, demands, 0, new StepBudget(5_000_000));
  const idOf = ({ member, node }) => fleet.members[member].tasks[node].id;
  const stints = [...history.tasks.instances()].map((stint) => ({ ...stint, id: idOf(stint) }));
  return {
    ...history,
    stints,
    stuck: history.stuck.map((each) => `${idOf(each)} ${each.limit}`),
    end: Math.max(...stints.map(({ end }) => end)),
    starts: stints.map(({ id, mapIndex, start }) => `${id}${mapIndex < 0 ? '' : `[${mapIndex}]`}@${start}`).join(' '),
    waitsOf: (id, run = 0) => stints.find((stint) => stint.id === id && stint.run === run).waits,
  };
}

const weighted = (weights, rule = 'downstream') => ({
  edit: (task) => ({
    ...task,
    priorityWeight: declaredFact(weights[task.id] ?? 1, at),
    weightRule: declaredFact(rule, at),
  }),
});

test('100 tasks of 60 s at 4 take 25 minutes', () => {
  const { end, stints, waitsOf } = play({ tasks: numberedTasks(100, 't'), maxActiveTasks: 4 }, { lengthOf: () => 60 });
  expect([end, peakRunningTasks(stints)]).toEqual([1500, 4]);
  expect(waitsOf('t99')).toEqual([{ limit: 'max_active_tasks', length: 1440 }]);
});

describe('order', () => {
  const diamond = [{ id: 'a' }, { id: 'b', after: ['a'] }, { id: 'c', after: ['a'] }, { id: 'd', after: ['b', 'c'] }];

  test('a task with more below it goes first, and a join counts once', () => {
    const tasks = [{ id: 'x' }, ...diamond];
    expect(play({ tasks, parallelism: 1, version: '2.11.2' }, weighted({ x: 3 })).starts).toMatch(/^a@0 x@1/);
    expect(play({ tasks, parallelism: 1, version: '2.11.2' }, weighted({ x: 5 })).starts).toMatch(/^x@0 a@1/);
  });

  test('the upstream rule finishes a chain before it starts another', () => {
    const tasks = [...chainTasks(numberedTasks(2, 'a')), ...chainTasks(numberedTasks(2, 'b'))];
    expect(play({ tasks, maxActiveTasks: 1 }, weighted({}, 'upstream')).starts).toBe('a0@0 a1@1 b0@2 b1@3');
    expect(play({ tasks, maxActiveTasks: 1 }).starts).toBe('a0@0 b0@1 a1@2 b1@3');
  });

  test('the older run goes first, then the lower map index', () => {
    const tasks = [
      { id: 'a', mapped: 2 },
      { id: 'b', mapped: 2 },
    ];
    const { starts, stints } = play({ tasks, pools: { default_pool: 1 } }, { runs: 2 });
    expect(starts).toMatch(/^a\[0\]@0 b\[0\]@1 a\[1\]@2 b\[1\]@3/);
    expect(stints.map(({ run }) => run)).toEqual([0, 0, 0, 0, 1, 1, 1, 1]);
  });

  test('a task that does not fit is passed over by lighter ones', () => {
    const tasks = [
      { id: 'a', pool: 'p' },
      { id: 'heavy', pool: 'p', slots: 2 },
      { id: 'b', pool: 'p' },
    ];
    expect(play({ tasks, pools: { p: 2 } }).starts).toBe('a@0 b@0 heavy@1');
  });
});

test('a copy of a mapped group does not wait for the other copies', () => {
  const within = [{ id: 'g', copies: 2 }];
  const tasks = [
    { id: 'get', within, perDag: 1 },
    { id: 'put', within, after: ['get'] },
    { id: 'end', after: ['put'] },
  ];
  expect(play({ tasks }).starts).toBe('get[0]@0 get[1]@1 put[0]@1 put[1]@2 end@3');
});

test('a branch takes its larger arm, and the other is skipped', () => {
  const tasks = [
    { id: 'pick', skips: { kind: 'branch', choices: [['small'], ['big']] } },
    { id: 'small', after: ['pick'] },
    { id: 'big', after: ['pick'], mapped: 2 },
    { id: 'join', after: ['small', 'big'], rule: 'none_failed_min_one_success' },
    { id: 'never', after: ['small', 'big'] },
  ];
  expect(play({ tasks }).starts).toBe('pick@0 big[0]@1 big[1]@1 join@2');
});

test('a mapping over nothing is skipped with what follows it', () => {
  const tasks = [{ id: 'a' }, { id: 'none', mapped: 0, after: ['a'] }, { id: 'b', after: ['none'] }];
  const { starts, runs } = play({ tasks });
  expect([starts, runs[0].end]).toEqual(['a@0', 1]);
});

describe('causes', () => {
  test('a run that waits its turn, and a task that waits for its past', () => {
    expect(play({ tasks: [{ id: 'a' }], maxActiveRuns: 1 }, { runs: 3 }).waitsOf('a', 2)).toEqual([
      { limit: 'max_active_runs', length: 2 },
    ]);
    expect(play({ tasks: [{ id: 'a', past: true }] }, { runs: 3 }).waitsOf('a', 2)).toEqual([
      { limit: 'depends_on_past', length: 2 },
    ]);
  });

  test('a task waits for the scheduler, then in the queue for a worker', () => {
    const { waitsOf } = play({ tasks: numberedTasks(3, 't'), maxActiveTasks: 2, workers: [{ concurrency: 1 }] });
    expect(waitsOf('t2')).toEqual([
      { limit: 'max_active_tasks', length: 1 },
      { limit: 'workers', length: 1 },
    ]);
  });

  test('DAGs share pools and parallelism, and keep their own limits', () => {
    const sketch = (prefix) => ({
      tasks: numberedTasks(4, prefix),
      maxActiveTasks: 2,
      parallelism: 3,
      version: '2.11.2',
    });
    const { starts, waitsOf } = play([sketch('a'), sketch('b')]);
    expect(starts).toBe('a0@0 a1@0 b0@0 a2@1 a3@1 b1@1 b2@2 b3@2');
    expect(waitsOf('b1')).toEqual([{ limit: 'parallelism', length: 1 }]);
  });

  test('a task that can never start is named before those behind it', () => {
    const tasks = [{ id: 'lost', queue: 'gpu' }, { id: 'next' }];
    const { stuck, runs } = play({ tasks, maxActiveTasks: 1, workers: [{ concurrency: 4 }] });
    expect([stuck, runs[0].end]).toEqual([['lost workers', 'next max_active_tasks'], undefined]);
  });
});

test('a deferred task frees its slot, unless its pool counts deferred tasks', () => {
  const sketch = { tasks: numberedTasks(3, 's', { pool: 'p' }), pools: { p: 1 } };
  const edit = (task) => ({ ...task, waits: declaredFact('deferred', at) });
  expect(play(sketch, { edit }).end).toBe(1);
  const environment = environmentFromSketch(sketch);
  environment.pools.get('p').includeDeferred = declaredFact(true, at);
  expect(play(sketch, { edit, environment }).end).toBe(3);
});

test('a wide join costs a step for each edge, and a huge mapping runs out of steps', () => {
  const wide = numberedTasks(1500, 't');
  expect(play({ tasks: [...wide, { id: 'end', after: taskSketchIds(wide) }], maxActiveTasks: 500 }).end).toBe(4);
  expect(() => play({ tasks: [{ id: 'a', mapped: 1e9 }] })).toThrow(OutOfSteps);
});

describe('on seeded random DAGs', () => {
  const features = ['caps', 'copies', 'rules', 'skips', 'past', 'setups', 'workers'];
  const cases = Array.from({ length: 200 }, (_, seed) => {
    const dice = new SeededRandom(seed + 1);
    const sketch = randomSketch(
      dice,
      dice.between(3, 8),
      features.filter(() => dice.chance(0.5)),
    );
    const lengths = new Map(sketch.tasks.map(({ id }) => [id, dice.between(1, 4)]));
    return { seed, sketch, runs: dice.between(1, 3), lengthOf: (id) => lengths.get(id) };
  });

  test("the peak never exceeds the solver's, and often meets it", () => {
    let met = 0;
    for (const { seed, sketch, ...options } of cases) {
      const { peak } = solveCapacity(
        buildCapacityProblem(dagFromSketch(sketch), environmentFromSketch(sketch), options.runs),
      );
      const simulated = peakRunningTasks(play(sketch, options).stints);
      expect(simulated, `seed ${seed}`).toBeLessThanOrEqual(peak.hi);
      if (simulated === peak.hi) met++;
    }
    expect(met).toBeGreaterThan(cases.length / 2);
  });

  test('every run ends unless a task is stuck', () => {
    for (const { seed, sketch, ...options } of cases) {
      const { stuck, runs } = play(sketch, options);
      expect(stuck.length === 0, `seed ${seed}`).toBe(runs.every(({ end }) => end !== undefined));
    }
  });

  test('each set of running tasks is one that the brute force reaches', () => {
    let checked = 0;
    for (const { seed, sketch, ...options } of cases.filter((each) => each.sketch.tasks.length * each.runs <= 6)) {
      try {
        const explored = bruteForcePeak(sketch, options.runs, 3000);
        const { stints } = play(sketch, options);
        for (const { from } of concurrencyOverTime(stints)) {
          const running = stints.filter(({ start, end }) => start <= from && from < end);
          expect(explored.hasSeen(running.map(({ id, run }) => ({ task: id, run, copies: 1 }))), `seed ${seed}`).toBe(
            true,
          );
        }
        checked++;
      } catch (error) {
        if (!(error instanceof TooManyStates)) throw error;
      }
    }
    expect(checked).toBeGreaterThan(25);
  });
});

describe("the scheduler's blind spots", () => {
  const firstWave = ({ stints }) => stints.filter(({ start }) => start === 0);

  test.each([
    ['3.1.8', 20, [4, 0, 0]],
    ['3.1.8', 19, [4, 4, 0]],
    ['3.1.8', 8, [4, 4, 4]],
    ['3.2.0', 20, [4, 4, 4]],
  ])('on %s, three runs of %i tasks at 4 each begin with %j', (version, tasks, expected) => {
    const history = play({ version, tasks: numberedTasks(tasks, 't'), maxActiveTasks: 4 }, { runs: 3 });
    expect([0, 1, 2].map((run) => firstWave(history).filter((stint) => stint.run === run).length)).toEqual(expected);
    expect(history.hasOverlooked).toBe(expected.includes(0));
    expect(history.stints).toHaveLength(3 * tasks);
  });

  test('on 3.1, tasks that another limit blocks help a full run to fill the batch', () => {
    const tasks = [{ id: 'a', perDag: 1 }, ...numberedTasks(18, 't')];
    expect(firstWave(play({ version: '3.1.8', tasks, maxActiveTasks: 4 }, { runs: 2 }))).toHaveLength(4);
  });

  test('on 3.1, a task behind a hidden one is hidden too', () => {
    const tasks = [{ id: 'a', perDag: 1 }, { id: 'b' }, { id: 'c' }, { id: 'd', pool: 'db' }];
    const sketch = { version: '3.1.8', tasks, maxActiveTasks: 3, parallelism: 2, pools: { db: 9 } };
    const { stints } = play(sketch, { runs: 2 });
    expect(stints.filter(({ start }) => start === 1).map(({ run, id }) => `${run}/${id}`)).toEqual(['0/c', '0/d']);
  });

  test.each([
    ['3.1.8', 4, 0],
    ['3.2.0', 4, 5],
    ['3.2.0', 16, 0],
  ])('on %s with max_active_tasks %i, a task behind blocked ones starts at %i', (version, maxActiveTasks, start) => {
    const tasks = [{ id: 'each', mapped: 9, perDag: 1 }, { id: 'other' }];
    const { starts, waitsOf } = play({ version, tasks, maxActiveTasks }, weighted({ each: 5 }));
    expect(starts).toContain(`other@${start}`);
    expect(waitsOf('other')).toEqual(start > 0 ? [{ limit: 'max_active_tasks', length: start }] : []);
  });
});

test('a branch skips a task that could have started early, but had not', () => {
  const tasks = [
    { id: 'slow' },
    { id: 'choose', skips: { kind: 'branch', choices: [['taken']] } },
    { id: 'taken', after: ['choose'] },
    { id: 'either', after: ['choose', 'slow'], rule: 'one_success' },
  ];
  expect(play({ tasks }, { lengthOf: (id) => (id === 'slow' ? 5 : 1) }).starts).not.toContain('either');
});
