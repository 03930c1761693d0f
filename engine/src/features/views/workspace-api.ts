import type { FileLocation } from '../api';
import type { DaySimulationResult, SharedLimitContention } from '../timelines/api';
import type { DagViewRequest, LimitSliderView } from './api';

export interface WorkspaceViewRequest extends Pick<DagViewRequest, 'paths' | 'duration' | 'turns'> {
  /** Any instant of the day, or of the first day of the week, in UTC. Defaults to now. */
  readonly date?: number;
  /** The day's `behind` lists are whole, however long. */
  readonly namesEveryDag?: boolean;
}

/** What the workspace page shows of one day, with the request's what-if values applied. */
export interface DayView extends DaySimulationResult {
  /** Here `behind` may have only the heaviest users, and `otherDagCount` counts them all. */
  readonly contention: readonly (SharedLimitContention & { readonly otherDagCount: number })[];
  /** The worst that happens on this day. Absent when every run ends, no deadline is missed and no DAG waits for another. */
  readonly problem?: string;
  /** Those of `[deadlines]`, over this day and the next. `isMet` is null for a DAG with no run in them. */
  readonly deadlines: readonly { readonly sentence: string; readonly isMet: boolean | null }[];
  /** The limits that DAGs share. */
  readonly controls: readonly LimitSliderView[];
  readonly figures: DaySummaryFigures;
  /** The figures without the what-if values; present only while there are any. */
  readonly before?: DaySummaryFigures;
  /** The DAGs that start or wait for one another, and the assets between them. Upstream first, but for loops. */
  readonly links: readonly LinkGraphNode[];
}

/** Formatted for display. The waits are those behind other DAGs. */
export interface DaySummaryFigures {
  readonly longestWait: string;
  readonly waitingDags: string;
  readonly peak: string;
}

export interface LinkGraphNode {
  readonly id: string;
  readonly kind: 'dag' | 'asset';
  /** Indexes of the nodes that it starts or updates, or that wait for it. */
  readonly downstream: readonly number[];
  /** The part of `downstream` that is tied to it by a sensor alone. */
  readonly awaitedBy: readonly number[];
  /** An id shared by the DAGs that one line of code creates. */
  readonly family: number;
  readonly at?: FileLocation;
}

export interface WeekView {
  readonly days: readonly WeekViewDay[];
  /** The first day with the longest wait behind other DAGs, or the first day if there is no such wait. */
  readonly worstDate: string;
}

export interface WeekViewDay {
  readonly date: string;
  /** For each hour in UTC, the most tasks that run, and that wait for a limit which DAGs share. */
  readonly hours: readonly { readonly running: number; readonly waiting: number }[];
}
