import type { MultiDagWorkload } from '../limits';
import type { LimitWait, TaskHistory, TaskInstanceRecord } from './history';
import { overlapsPeriod, type DagSimulationInput, type ReportedPeriod } from './inputs';
import type { InstanceLog, LoggedInstance, PassLog } from './task-log';
import { attributeWaits, type AttributedWait, type TaskSlotRecord, type WaitAttribution } from './wait-attribution';

/** Reads the period's tasks from the logs of a simulation, and explains a wait only when it is asked for. */
export class LoggedTaskHistory implements TaskHistory {
  readonly instanceCount: number = 0;
  private readonly attribution: WaitAttribution;

  constructor(
    private readonly passLog: PassLog,
    private readonly instanceLog: InstanceLog,
    private readonly fleet: MultiDagWorkload,
    private readonly inputs: readonly DagSimulationInput[],
    private readonly period: ReportedPeriod,
  ) {
    this.attribution = attributeWaits(passLog, fleet.caps);
    for (let index = 0; index < instanceLog.length; index++)
      if (this.isReported(instanceLog.at(index))) this.instanceCount++;
  }

  *instances(): Generator<TaskInstanceRecord> {
    for (let index = 0; index < this.instanceLog.length; index++) {
      const instance = this.instanceLog.at(index);
      if (this.isReported(instance)) yield this.toRecord(instance);
    }
  }

  *slotRecords(): Generator<TaskSlotRecord> {
    for (let index = 0; index < this.passLog.length; index++) {
      const record = this.passLog.at(index);
      if (overlapsPeriod(this.period, record.ready, record.end)) yield record;
    }
  }

  *sharedWaitsOfEachPass(
    isWanted: (record: TaskSlotRecord) => boolean = () => true,
  ): Generator<[AttributedWait, ...AttributedWait[]]> {
    const isShared = ({ cap, end }: AttributedWait): boolean => cap?.per === 'all' && end > this.period.start;
    const waitsOfPass = (pass: number): [AttributedWait, ...AttributedWait[]] | undefined => {
      const record = this.passLog.at(pass);
      if (record.ready === record.start || record.start <= this.period.start || !isWanted(record)) return undefined;
      const waits = this.attribution.waitsOfRecord(record).filter(isShared);
      return waits.length > 0 ? (waits as [AttributedWait, ...AttributedWait[]]) : undefined;
    };
    for (let index = 0; index < this.instanceLog.length; index++) {
      const { firstPass, lastPass } = this.instanceLog.at(index);
      const first = waitsOfPass(firstPass);
      if (first) yield first;
      const last = lastPass !== firstPass && waitsOfPass(lastPass);
      if (last) yield last;
    }
  }

  findHolders(waits: readonly AttributedWait[]): Map<AttributedWait, number[]> {
    return this.attribution.findHolders(waits);
  }

  private isReported({ firstPass, end }: LoggedInstance): boolean {
    return overlapsPeriod(this.period, this.passLog.at(firstPass).start, end);
  }

  private toRecord({
    firstPass,
    node,
    mapIndex,
    waitForRunLimit,
    waitForPast,
    end,
  }: LoggedInstance): TaskInstanceRecord {
    const pass = this.passLog.at(firstPass);
    const { member, run, start } = pass;
    const workload = this.fleet.members[member];
    const waits: LimitWait[] = [];
    if (workload && waitForRunLimit > 0) waits.push({ limit: workload.activeRuns.limit, length: waitForRunLimit });
    if (workload && waitForPast > 0) waits.push({ limit: workload.pastLimit, length: waitForPast });
    for (const { cap, length } of this.attribution.waitsOfRecord(pass))
      waits.push({ limit: cap?.limit ?? this.fleet.blindSpotLimit, length });
    const holdsSlot = !this.inputs[member]?.slotReleasingNodes.has(node);
    return { member, node, run, mapIndex, start, end, holdsSlot, waits };
  }
}
