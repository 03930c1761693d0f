import type { LimitName } from '../../model/capacity';
import type { DagExplanation, DagRequest, EnvironmentSummary, GapReport, LimitReport, Location } from '../api';
import type { Load, Timeline } from '../timelines/api';

export interface ViewRequest extends DagRequest {
  /** Seconds, for tasks whose duration is not known. */
  readonly duration?: number;
  /** Values to try, by the key of a control. */
  readonly turns?: Readonly<Record<string, number>>;
}

/** All that the capacity panel shows of one DAG, with the request's turns made. */
export interface DagView {
  readonly id: string;
  readonly at: Location;
  readonly environment: EnvironmentSummary;
  /** The answer rests on the last text that parsed. */
  readonly isStale: boolean;
  readonly headline: string;
  readonly advice: readonly string[];
  readonly gaps: readonly GapReport[];
  readonly figures: Figures;
  /** The figures as the files stand; present while something is turned. */
  readonly before?: Figures;
  readonly bars: readonly Bar[];
  readonly controls: readonly ControlView[];
  /** Parents come before their children. */
  readonly tasks: readonly GraphTask[];
  /** A sentence when there is none to show. */
  readonly timeline: TimelineView | string;
}

export interface TimelineView extends Timeline {
  /** The rows after the last one given. */
  readonly rowsLeftOut: number;
  /** The whole run at a glance, when there are too many rows for that. */
  readonly load?: Load;
}

/** For display. */
export interface Figures {
  readonly peak: string;
  readonly length: string;
  readonly binding: string;
}

export interface Bar extends LimitReport {
  /** The least and the most that the DAG asks; `max` is null when nothing bounds it. */
  readonly asked: DagExplanation['peak'];
  /** For display: `100 wanted`, `demand unknown`. */
  readonly wanted: string;
  readonly unit: 'tasks' | 'slots' | 'runs';
}

export interface ControlView {
  readonly key: string;
  readonly limit: LimitName;
  readonly label: string;
  /** As the files stand; null when it is unknown or unlimited. */
  readonly value: number | null;
  /** Beyond this a slider has nothing to show. */
  readonly reach: number;
}

export interface GraphTask {
  readonly id: string;
  /** The groups that hold it, outermost first. */
  readonly groups: readonly string[];
  /** Null when it is not known; absent when the task takes no slot. */
  readonly pool?: string | null;
  /** For display, when it is mapped or made by a loop of unknown length: `6`, `at most 1,024`. */
  readonly copies?: string;
  /** How many of its instances run at the peak. */
  readonly atPeak: number;
  /** Indexes into the DAG's tasks. */
  readonly downstream: readonly number[];
  /** Tasks that one line makes, as in a loop, share it. */
  readonly family: number;
  readonly at: Location;
}

export interface Overview {
  readonly dags: readonly DagLine[];
  readonly pools: readonly PoolLine[];
}

export interface DagLine {
  readonly id: string;
  readonly at: Location;
  readonly headline: string;
  /** Plain text for a narrow list: `4 of 100 at once`. */
  readonly brief: string;
  readonly state: 'free' | 'bound' | 'open' | 'broken';
}

export interface PoolLine {
  readonly name: string;
  readonly environment: string;
  /** Null when it is unknown or unlimited; `size` says which. */
  readonly value: number | null;
  readonly size: string;
  readonly origin: string;
  readonly at?: Location;
  /** The slots that its DAGs would want if each were at its widest: for display, and the most that is bounded. */
  readonly wanted: Bar['wanted'];
  readonly asked: number;
  /** Those that ask the most come first. */
  readonly dags: readonly {
    readonly id: string;
    readonly at: Location;
    readonly demand: string;
  }[];
}
