import { sum, uniqueBy } from '../../base/collections';
import { formatList } from '../../base/text';
import { second } from '../../base/time';
import type { Limit } from '../../model/capacity';
import { applySettingChange } from '../../model/limit-setting';
import { solveAcrossWorlds, type PeakAnswer } from '../../workspace/answers/peak-answer';
import { dagDefinitionSpan } from '../../workspace/answers/definition-spans';
import { isAnalysisStale } from '../../workspace/answers/analysed-dags';
import { UsageError } from '../api';
import { boundsToMinMax, toGapReport, toLimitReport } from '../explain';
import { requireSingleDag } from '../dag-lookup';
import type { TimelineRow } from '../timelines/api';
import { describeSimulatedWorld } from '../timelines/assumptions';
import { computeTaskLoadOverTime } from '../timelines/task-load';
import { defaultTaskDurationSeconds, maxSimulatedInstances, SimulationSetup } from '../timelines/simulation-setup';
import { buildTimeline } from '../timelines/timeline';
import { adviseOnSavingTime } from '../what-if/time-saving-advice';
import { transformDagVariants } from '../what-if/transform-variants';
import { listLimitSliders, changedSliderValues, toLimitSliderView } from '../what-if/sliders';
import { adviceSentences } from '../../wording/advice';
import { describeAssumptions } from '../../wording/assumptions';
import { formatBounds, formatDemand, formatRoundedDuration } from '../../wording/amounts';
import { summariseFileEnvironment } from '../../wording/environment';
import { formatPeakHeadline } from '../../wording/headline';
import { limitNameAsWritten } from '../../wording/limits';
import { plainLocationFormatter } from '../../wording/location-formatter';
import type { SourceFileStore } from '../../workspace/sources';
import type { AnalysisWorkspace } from '../../workspace/workspace';
import type { DagView, DagSummaryFigures, DagViewRequest } from './api';
import { buildTaskGraphNodes } from './graph';

/** The view is sent again on every keystroke, so its size is bounded. */
const maxTimelineViewRows = 5000;
const maxRowsWithoutLoadChart = 30;

export function buildDagView(workspace: AnalysisWorkspace, request: DagViewRequest): DagView {
  const { sources } = workspace;
  const formatSpan = plainLocationFormatter(sources, 'name');
  const analysed = requireSingleDag(workspace, request);
  const written = solveAcrossWorlds(analysed, (deployed) => deployed.capacity(request.runs));
  const sliders = listLimitSliders(written);
  const changes = changedSliderValues(sliders, request.turns);
  const answer =
    changes.length === 0
      ? written
      : solveAcrossWorlds(
          transformDagVariants(
            analysed,
            (setup) => changes.reduce(applySettingChange, setup),
            sources.host.isCancelled,
          ),
          (deployed) => deployed.capacity(request.runs),
        );
  const timeline = buildTimelineView(sources, answer, request);
  const { dag } = written.shown;
  // Sort by what binds without the what-if values, so that rows keep their order while a slider moves.
  const rank = ({ name }: Limit): number => (written.binding.includes(name) ? 0 : 1);
  const bindingFirst = <T>(items: readonly T[], limitOf: (item: T) => Limit): T[] =>
    items.toSorted((a, b) => rank(limitOf(a)) - rank(limitOf(b)));
  return {
    id: dag.id,
    at: sources.locate(dagDefinitionSpan(dag)),
    environment: summariseFileEnvironment(workspace, analysed.source, formatSpan),
    isStale: isAnalysisStale(analysed.source, sources),
    headline: formatPeakHeadline(answer, formatSpan),
    assumptions: describeAssumptions(answer.assumptions, formatSpan),
    advice: adviceSentences(
      { ...answer, assumptions: [] },
      formatSpan,
      adviseOnSavingTime(answer, {
        duration: request.duration,
        defaultDuration: defaultTaskDurationSeconds,
        maxInstances: maxSimulatedInstances.view,
        isCancelled: sources.host.isCancelled,
      }),
    ),
    gaps: uniqueBy(answer.gaps, ({ reason }) => reason).map((gap) => toGapReport(gap, sources)),
    figures: summarisePeakAndDuration(answer, timeline),
    before: changes.length > 0 ? figuresBeforeWhatIf(sources, written, request) : undefined,
    bars: bindingFirst(answer.capacity.limits, (limit) => limit).map((limit) => ({
      ...toLimitReport(limit, answer, sources),
      asked: boundsToMinMax(limit.demand),
      wanted: formatDemand(limit.demand),
      unit: limit.unit,
    })),
    controls: bindingFirst(sliders, ({ limit }) => limit).map((slider) =>
      toLimitSliderView(slider, written.shown.environment),
    ),
    tasks: buildTaskGraphNodes(sources, answer),
    timeline:
      typeof timeline === 'string'
        ? timeline
        : {
            ...timeline,
            assumptions: [...timeline.assumptions, ...describeSimulatedWorld(analysed, answer, formatSpan)],
          },
  };
}

const baselineFiguresCache = new WeakMap<
  PeakAnswer['shown'],
  { readonly question: string; readonly figures: DagSummaryFigures }
>();

/** Cached, so that moving a slider simulates only the what-if case and not the unchanged DAG again. */
function figuresBeforeWhatIf(
  sources: SourceFileStore,
  written: PeakAnswer,
  request: DagViewRequest,
): DagSummaryFigures {
  const question = [request.runs, request.duration].join();
  const last = baselineFiguresCache.get(written.shown);
  if (last?.question === question) return last.figures;
  const figures = summarisePeakAndDuration(written, buildTimelineView(sources, written, request));
  baselineFiguresCache.set(written.shown, { question, figures });
  return figures;
}

function buildTimelineView(
  sources: SourceFileStore,
  { shown, faults }: PeakAnswer,
  { runs, duration }: DagViewRequest,
): DagView['timeline'] {
  if (faults.length > 0) return 'Nothing runs until the file imports.';
  try {
    const setup = new SimulationSetup([shown.dag], shown.environment, {
      duration,
      defaultDuration: defaultTaskDurationSeconds,
      maxInstances: maxSimulatedInstances.view,
      ...sources.host,
    });
    const history = setup.simulateSimultaneousRuns(runs, 0);
    const { rows, ...timeline } = buildTimeline(sources, setup, history, 0, duration !== undefined);
    const end = rows.reduce((last, row) => Math.max(last, Math.round(row.end * second)), 0);
    const isAssumed = setup.timed === 0 && setup.untimed > 0 && timeline.length !== null;
    return {
      ...timeline,
      ...(isAssumed && {
        assumedDuration: formatRoundedDuration(setup.fallback ?? 0),
      }),
      rows: keepRowsWithLongestWaits(rows),
      rowsLeftOut: Math.max(0, rows.length - maxTimelineViewRows),
      load:
        rows.length > maxRowsWithoutLoadChart
          ? computeTaskLoadOverTime(history.tasks.instances(), shown.environment, 0, end).load
          : undefined,
    };
  } catch (error) {
    if (error instanceof UsageError) return error.message;
    throw error;
  }
}

function keepRowsWithLongestWaits(rows: readonly TimelineRow[]): readonly TimelineRow[] {
  if (rows.length <= maxTimelineViewRows) return rows;
  const waitOf = ({ waits }: TimelineRow): number => sum(waits.map(({ length }) => length));
  const kept = new Set(rows.toSorted((a, b) => waitOf(b) - waitOf(a)).slice(0, maxTimelineViewRows));
  return rows.filter((row) => kept.has(row));
}

function summarisePeakAndDuration(answer: PeakAnswer, timeline: DagView['timeline']): DagSummaryFigures {
  const { peak, binding, faults } = answer;
  const length =
    typeof timeline === 'string'
      ? 'not known'
      : timeline.length === null
        ? 'never'
        : formatRoundedDuration(timeline.length);
  return {
    peak: faults.length > 0 ? '0' : formatBounds(peak),
    length,
    binding: formatList(binding.map((limit) => limitNameAsWritten(limit, answer))) || 'task dependencies',
  };
}
