// A server's history joined with its limits: every step, and what each waited for.
import { factValue } from '../../base/fact';
import { resolveEnvironment } from '../../deployment';
import { buildRecordedWorkload, CapUsage, type Cap, type RecordedMember } from '../../limits';
import type { BlockedTaskState, LimitName } from '../../model/capacity';
import type { Environment } from '../../model/environment';
import type { ServerHistory } from '../../model/server-history';
import {
  createHistoryReplayer,
  listRecordedSteps,
  type HistoryReplayer,
  type AttributedWait,
  type RecordedStep,
} from '../../simulation';
import type { SourceFileStore } from '../../workspace/sources';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import { selectDagsToSimulate } from '../timelines/simulate-day';
import type { IdleWaitReason } from './api';
import { createIdleWaitExplainer, type IdleWaitExplainer } from './idle-waits';
import { attributeHistory, type AttributedHistory, type SizedCap } from './limit-sizes';
import { withOverdueRuns } from './overdue-runs';
import { buildServerEnvironment } from './server-environment';

/** All of one step's waiting for one limit, or in one state with no limit full. */
export interface StepWait {
  readonly step: RecordedStep;
  readonly start: number;
  readonly end: number;
  readonly length: number;
  readonly limit: LimitName | null;
  readonly waitsAs: BlockedTaskState;
  /** Absent when no limit was full, and for `depends_on_past`, which has no slots. */
  readonly cap?: SizedCap;
  readonly attributed?: AttributedWait;
  readonly reason?: IdleWaitReason;
}

export class RealNight {
  readonly history: ServerHistory;
  /** What the project says, and that overlaid with what the server shows. */
  readonly project: Environment;
  readonly environment: Environment;
  readonly members: readonly RecordedMember[];
  readonly steps: readonly RecordedStep[];
  readonly attribution: AttributedHistory;
  readonly sources: SourceFileStore;
  private readonly explainIdleWait: IdleWaitExplainer;
  private replayer: HistoryReplayer | undefined;
  private usage: CapUsage | undefined;

  constructor(workspace: AnalysisWorkspace, recorded: ServerHistory) {
    const { deployment, dags } = selectDagsToSimulate(workspace);
    const onServer = new Set(recorded.dags.map(({ id }) => id));
    // The limits of a project that shares no DAG with the server are those of some other Airflow.
    const isUnrelated = dags.length > 0 && !dags.some(({ id }) => onServer.has(id));
    const defaults = workspace.environments.config().standings.find((each) => each.deployment.kind === 'none');
    this.project = resolveEnvironment((isUnrelated && defaults?.deployment) || deployment, {
      version: recorded.version,
    });
    const writtenDags = new Map(dags.map((dag) => [dag.id, dag]));
    const history = (this.history = withOverdueRuns(recorded, writtenDags, this.project));
    this.environment = buildServerEnvironment(history, this.project);
    this.sources = workspace.sources;
    const workload = buildRecordedWorkload(history, this.environment, writtenDags);
    this.members = workload.members;
    this.steps = listRecordedSteps(workload, history.from);
    this.attribution = attributeHistory(history, this.environment, this.steps, workload.caps);
    this.explainIdleWait = createIdleWaitExplainer(history, this.steps);
  }

  get schedulers(): number {
    return factValue(this.environment.schedulers) ?? 1;
  }

  /** Within the window, in the order in which they began. */
  waitsOfStep(step: RecordedStep): StepWait[] {
    const { from, to } = this.history;
    return this.listWaits(step, from, to, this.attribution.waitsByStep.get(step) ?? []);
  }

  /** What each step that has not started waits for at the moment of reading. */
  currentWaits(): StepWait[] {
    // Reading takes time, and the server's clock may be ahead.
    const later = (time: number, other: number): number => (other < Infinity ? Math.max(time, other) : time);
    const start = this.steps.reduce(
      (time, step) => [step.ready, step.queued, step.start, step.end].reduce(later, time),
      this.history.now,
    );
    return this.steps.flatMap((step) => {
      if (step.start < Infinity) return [];
      // Whenever it became ready, it is ready now.
      const waits = this.attribution.waitsOfRecord({ ...step, isReadyUncertain: false }, { start, end: start + 1 });
      return this.listWaits(step, start, start + 1, waits);
    });
  }

  /** By default the holders are members. */
  findHolders(
    waits: readonly StepWait[],
    holderOf = ({ member }: RecordedStep) => member,
  ): (wait: StepWait) => number[] {
    const found = this.attribution.findHolders(
      waits.flatMap(({ cap, attributed }) => (cap && attributed) ?? []),
      (record) => holderOf(record as RecordedStep),
    );
    return ({ attributed }) => (attributed && found.get(attributed)) ?? [];
  }

  replay(caps: readonly Cap[]): ReturnType<HistoryReplayer> {
    this.replayer ??= createHistoryReplayer(this.steps, this.attribution.waitsByStep);
    return this.replayer(caps);
  }

  capsUsedBy({ chargedNode }: RecordedStep): SizedCap[] {
    this.usage ??= new CapUsage(this.attribution.caps);
    return this.usage.capsUsedBy(chargedNode).map(({ cap }) => cap as SizedCap);
  }

  private listWaits(step: RecordedStep, from: number, to: number, ofLimits: readonly AttributedWait[]): StepWait[] {
    const { kind, unblocked, pastUntil = unblocked, ready, queued } = step;
    if (kind !== 'run' && kind !== 'pass') return [];
    const beforeScheduling = (limit: LimitName | null, since: number, until: number): StepWait[] => {
      const [start, end] = [Math.max(from, since), Math.min(to, until)];
      return end > start ? [{ step, start, end, length: end - start, limit, waitsAs: 'none' }] : [];
    };
    const waits = [
      ...beforeScheduling('depends_on_past', unblocked, pastUntil),
      ...beforeScheduling(null, pastUntil, ready),
      ...ofLimits.map((attributed): StepWait => {
        const { start, end, length, cap } = attributed;
        const waitsAs = kind === 'run' ? 'none' : start >= queued ? 'queued' : 'scheduled';
        return {
          step,
          start,
          end,
          length,
          limit: cap?.limit ?? null,
          waitsAs,
          cap: cap as SizedCap | undefined,
          attributed,
        };
      }),
    ];
    return waits.map((wait) =>
      wait.limit ? wait : { ...wait, reason: this.explainIdleWait(step, wait, wait.waitsAs) },
    );
  }
}
