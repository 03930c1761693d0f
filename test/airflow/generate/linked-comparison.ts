import { day, minute, second } from '../../../engine/src/base/time';
import type { AirflowVersion } from '../../../engine/src/base/version';
import { simulatePeriod } from '../../../engine/src/features/timelines/simulate-period';
import { root } from '../../../engine/src/testing/memory-files';
import { projectOf } from '../../../engine/src/testing/project';
import type { Postgres } from '../support';
import { recordDays, recordedMidnight, type DayRecording } from './linked-recordings';
import type { LinkedWorkspace } from './linked-workspaces';
import { textOf } from './measure';
import { readEachDagFile } from './trials';
import type { Aid } from './waves';

export interface DayComparison {
  readonly workspace: LinkedWorkspace;
  readonly simulated: DayRecording;
  readonly real: DayRecording;
}

export async function compareDays(
  postgres: Postgres,
  release: AirflowVersion,
  workspaces: LinkedWorkspace[],
  aids: Aid[] = [],
): Promise<DayComparison[]> {
  const simulations = workspaces.map((workspace) => simulateLinkedWorkspace(workspace, release));
  // dagcap always plays the day before. That matters only if it leaves an asset update over.
  const toRecord = workspaces.map((it, index) => ({ ...it, playsDayBefore: simulations[index].leavesAssetUpdates }));
  const real = await recordDays(postgres, release, toRecord, aids);
  return workspaces.map((workspace, index) => ({ workspace, simulated: simulations[index], real: real[index] }));
}

/** The runs are those that a user sees. Task instances are not in that answer, so they come from the layer below. */
export function simulateLinkedWorkspace(
  workspace: LinkedWorkspace,
  release: AirflowVersion,
): DayRecording & { leavesAssetUpdates: boolean } {
  const backfill = workspace.backfill && {
    ...workspace.backfill,
    dagId: workspace.backfill.dag,
    startsAt: recordedMidnight,
  };
  const project = projectOf(new Map([...workspace.files].map(([path, text]) => [`${root}/${path}`, text])));
  const [{ dags, environment }] = readEachDagFile(workspace, release);
  const request = { start: recordedMidnight, end: recordedMidnight + day, backfill, maxInstances: 10_000 };
  const { setup, history } = simulatePeriod(dags, environment, request);
  const dayBefore = simulatePeriod(dags, environment, { ...request, end: recordedMidnight, backfill: undefined });
  const toSeconds = (time: number): number => (time - recordedMidnight) / second;
  return {
    leavesAssetUpdates: dayBefore.history.partlyUpdated.length > 0,
    runs: project.day({ date: recordedMidnight, backfill }).dagRuns,
    tasks: [...history.tasks.instances()].map(({ member, node, mapIndex, start, end }) => ({
      dag: setup.dags[member].id,
      task: setup.fleet.members[member].nodes[node].id,
      mapIndex,
      start: toSeconds(start),
      end: end === Infinity ? null : toSeconds(end),
    })),
  };
}

/** Whether each DAG has as many runs of each kind. */
export function hasSameRuns({ simulated, real }: DayComparison): boolean {
  const listRuns = ({ runs }: DayRecording): string[] => runs.map(({ dag, kind }) => `${dag} ${kind}`).sort();
  return listRuns(simulated).join() === listRuns(real).join();
}

/** Whether every run and every task instance also starts and ends at the same time. */
export function hasSameWaves({ simulated, real }: DayComparison): boolean {
  return listIntervals(simulated).join() === listIntervals(real).join();
}

/** All that is needed to look into a disagreement. Times are minutes. */
export function describeDayComparison({ workspace, simulated, real }: DayComparison): string {
  const [onlySimulated, onlyReal] = [listIntervals(simulated), [] as string[]];
  for (const interval of listIntervals(real)) {
    if (onlySimulated.includes(interval)) onlySimulated.splice(onlySimulated.indexOf(interval), 1);
    else onlyReal.push(interval);
  }
  return [
    `${workspace.name} ${JSON.stringify(workspace.backfill) ?? ''}`,
    `only simulated: ${onlySimulated.join(', ')}`,
    `only real:      ${onlyReal.join(', ')}`,
    `all real:       ${listIntervals(real).join(', ')}`,
    textOf(workspace),
  ].join('\n');
}

function listIntervals({ runs, tasks }: DayRecording): string[] {
  const format = (time: number | null): string =>
    time === null ? 'never' : String((time * second) / minute).padStart(2, '0');
  return [
    ...runs.map(({ dag, kind, start, end }) => `${format(start)}-${format(end)} ${dag} ${kind}`),
    ...tasks.map(
      ({ dag, task, mapIndex, start, end }) =>
        `${format(start)}-${format(end)} ${dag}.${task}${mapIndex < 0 ? '' : `[${mapIndex}]`}`,
    ),
  ].sort();
}
