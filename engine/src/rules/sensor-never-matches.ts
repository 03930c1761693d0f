import { getOrInsert, groupBy, weakMemo } from '../base/collections';
import { factSpan, type Fact } from '../base/fact';
import { spanKey } from '../base/span';
import { code, count, formatNumber } from '../base/text';
import { hasBehaviour } from '../facts/behaviour';
import { isScheduleAssumption, type Dag } from '../model/dag';
import { awaitedIds, type DagGraph, type SensorLink } from '../model/dag-graph';
import type { Environment } from '../model/environment';
import type { DagTrigger } from '../model/links';
import type { RunDateExpression } from '../model/run-date';
import { formatTimedeltaArguments } from '../model/schedule';
import {
  constantShiftOfRunDate,
  describeDuration,
  describeSchedule,
  effectiveEndDate,
  findAwaitedDateMismatch,
  formatLogicalDate,
  logicalDateCalendarOfDag,
  timetableOfDag,
  type AwaitedDateMismatch,
  type LogicalDateCalendar,
  type MatchingExecutionDelta,
  type TimeBasedTimetable,
  type Timetable,
} from '../schedule';
import type { DeployedDag } from './deployed-dag';
import type { FindingDraft, ProjectRuleInput, Rule } from './rule';
import { isDeploymentDescribed } from './shared/cluster';
import { locateTaskFinding, relatedLocationOfFact } from './shared/finding-locations';
import { findTasksThatMayBeSkipped } from './shared/graph';
import { guessIntendedTaskId } from './shared/intended-name';
import { findInEveryVariant, graphOfPossibleDags, hasUnreadTasksOrEdges } from './shared/possible-dags';

/** A sensor that misses on fewer of its runs than this, as on the days when the clocks change, is only mentioned. */
const minShareOfRunsToWarn = 0.05;

/** A monthly run that misses for a year may still fall on the target's weekday in the next. */
const minRunsToSayNever = 14;

export const sensorNeverMatches: Rule = {
  id: 'sensor-never-matches',
  severity: 'warning',
  summary: 'An `ExternalTaskSensor` waits for a task or a run that will not exist.',
  *checkProject(input) {
    const graph = graphOfPossibleDags(input);
    const withSensors = input.variantsOfEachDag.filter((variants) =>
      variants.every(({ dag }) => graph.nodes.get(dag)?.sensors.length),
    );
    if (withSensors.length === 0) return;
    const dates = new SensorDateChecker(input, graph);
    for (const variants of withSensors)
      yield* findInEveryVariant(variants, function* (deployed) {
        const node = graph.nodes.get(deployed.dag);
        const missingByTask = groupBy(
          node?.openEnds.filter(({ cause }) => cause === 'missing-task') ?? [],
          ({ task }) => task,
        );
        for (const link of node?.sensors ?? []) {
          for (const id of awaitedIds(link.sensor))
            if (
              id.kind === 'declared' &&
              missingByTask.get(link.task)?.some(({ name, target }) => name === id.value && target === link.target)
            )
              yield* reportMissingTask(link, id, graph);
          yield* dates.check(deployed, link);
        }
      });
  },
};

const listTaskIds = weakMemo(({ tasks }: Dag) => new Set(tasks.map(({ id }) => id)));
const listTaskGroupIds = weakMemo(({ groups }: Dag) => new Set(groups.map(({ id }) => id)));

/** An id that a factory gives to sensors on several DAGs may be right for the others, so it must not be respelt. */
const listPlacesOfFoundIds = weakMemo(({ nodes }: DagGraph) => {
  const found = [...nodes.values()].flatMap(({ sensors }) =>
    sensors.flatMap(({ sensor, target }) => {
      const known = (sensor.target.kind === 'group' ? listTaskGroupIds : listTaskIds)(target);
      return awaitedIds(sensor).flatMap((id) => (id.kind === 'declared' && known.has(id.value) ? spanKey(id.at) : []));
    }),
  );
  return new Set(found);
});

function* reportMissingTask(
  { dag, task, sensor, target }: SensorLink,
  id: Extract<Fact<string>, { kind: 'declared' }>,
  graph: DagGraph,
): Generator<FindingDraft> {
  const namesakes = graph.dagsById.get(target.id) ?? [];
  if (sensor.dagId.kind !== 'declared') return;
  const isGroup = sensor.target.kind === 'group';
  // Airflow 2 looks for a task of that id when it finds no such group (`get_external_task_group_task_ids`).
  if (isGroup && namesakes.some((each) => listTaskIds(each).has(id.value))) return;

  const isGroupTakenForTask = !isGroup && listTaskGroupIds(target).has(id.value);
  const meant = isGroupTakenForTask
    ? undefined
    : awaitedIdGuesser((isGroup ? listTaskGroupIds : listTaskIds)(target))(id.value);
  const noun = isGroup ? 'task group' : 'task';
  const advice = isGroupTakenForTask
    ? `That is a task group: write ${code(`external_task_group_id="${id.value}"`)}.`
    : meant === undefined
      ? `Name one of its ${noun}s, or none to wait for the whole run.`
      : `Did you mean ${code(meant)}?`;
  const place = locateTaskFinding(dag, task);
  yield {
    at: id.at,
    frames: [...place.frames, ...id.via],
    message: `Sensor ${code(task.id)} can never succeed: DAG ${code(target.id)} has no ${noun} ${code(id.value)}. ${advice}`,
    related: [{ at: target.site.nameAt, message: `DAG ${code(target.id)} is defined here.` }],
    subject: `${task.id} ${id.value}`,
    remedies:
      meant === undefined || listPlacesOfFoundIds(graph).has(spanKey(id.at))
        ? []
        : [{ kind: 'respell', within: [id.at, ...id.via], from: id.value, to: meant }],
  };
}

/** Each guess looks at every id, so it is kept until the awaited DAG changes. */
const awaitedIdGuesser = weakMemo((ids: ReadonlySet<string>) => {
  const guesses = new Map<string, string | undefined>();
  return (written: string) => getOrInsert(guesses, written, () => guessIntendedTaskId(written, ids));
});

/** A DAG's schedule, when it is written out and rests on no fallback. */
interface KnownSchedule extends Pick<DeployedDag, 'dag' | 'environment'> {
  readonly timetable: Timetable;
  readonly calendarsByDay: Map<number, LogicalDateCalendar | undefined>;
  /** What was found for the DAG's sensors, kept until either DAG changes. */
  readonly textsByTarget: WeakMap<KnownSchedule, Map<string, DateFindingText | undefined>>;
}

const knownScheduleOfDag = weakMemo(({ dag, environment }: DeployedDag): KnownSchedule | false => {
  if (dag.schedule?.kind !== 'declared' || dag.assumptions.some(isScheduleAssumption)) return false;
  return {
    dag,
    environment,
    timetable: timetableOfDag(dag, environment),
    calendarsByDay: new Map(),
    textsByTarget: new WeakMap(),
  };
});

type DateFindingText = Pick<FindingDraft, 'message' | 'severity' | 'remedies'>;

/** Compares the dates that sensors look for with the runs that their targets get. */
class SensorDateChecker {
  private readonly variantsById: ReadonlyMap<string, readonly DeployedDag[]>;
  private readonly hasChosenDatesById = new Map<string, boolean>();
  /** A trigger whose target is unknown could give any DAG a run of any date. */
  private readonly mayAnyDagGetChosenDates: boolean;
  private readonly mayTriggerUnseen = weakMemo(
    (dag: Dag) =>
      hasUnreadTasksOrEdges(dag) ||
      (this.graph.nodes.get(dag)?.openEnds.some(({ cause, name }) => cause === 'task-code' && name === undefined) ??
        false),
  );

  private readonly isSubDag = weakMemo(({ id }: Dag) =>
    (this.graph.dagsById.get(id) ?? []).some((dag) =>
      this.graph.nodes.get(dag)?.triggeredBy.some(({ trigger }) => trigger.kind === 'subdag'),
    ),
  );

  constructor(
    private readonly input: ProjectRuleInput,
    private readonly graph: DagGraph,
  ) {
    this.variantsById = groupBy(input.variantsOfEachDag.flat(), ({ dag }) => dag.id);
    this.mayAnyDagGetChosenDates = graph.openEnds.some(
      ({ link, cause, task }) =>
        link === 'trigger' && cause === 'unknown' && task?.links?.triggers.some(choosesLogicalDate),
    );
  }

  *check(deployed: DeployedDag, link: SensorLink): Generator<FindingDraft> {
    const { dag, task, sensor, target } = link;
    const { dagId, logicalDates } = sensor;
    if (dagId.kind !== 'declared' || logicalDates.kind === 'unknown') return;
    // An assumed value with a place in the source is a fallback. Without one it is Airflow's default.
    if (logicalDates.kind === 'assumed' && logicalDates.at) return;
    if (this.mayAnyDagGetChosenDates || this.mayTriggerUnseen(dag) || this.getsChosenDates(target.id)) return;
    // A SubDAG's runs take the dates of its parent, whatever its own schedule says.
    if (this.isSubDag(dag)) return;
    const targets = target === dag ? [deployed] : (this.variantsById.get(target.id) ?? []);
    for (const expression of logicalDates.value) {
      const texts = targets.map((each) => this.compare(deployed, link, expression, each));
      const [text] = texts;
      // Where the worlds differ in which runs miss, no one message is true of them all.
      if (!text || texts.some((other) => other?.message !== text.message)) continue;
      const place = locateTaskFinding(dag, task);
      const written = factSpan(logicalDates);
      yield {
        ...text,
        at: place.at,
        frames: [...place.frames, ...(written ? [written] : [])],
        related: [
          ...relatedLocationOfFact(target.schedule, `The schedule of ${code(target.id)} is set here.`),
          ...relatedLocationOfFact(dag.schedule, "The schedule of the sensor's DAG is set here."),
          ...relatedLocationOfFact(logicalDates, 'This changes the date that the sensor looks for.'),
        ],
        subject: task.id,
      };
      return;
    }
  }

  /** Whether another DAG may start runs of this one with logical dates of its own choosing. */
  private getsChosenDates(dagId: string): boolean {
    return getOrInsert(this.hasChosenDatesById, dagId, () =>
      (this.graph.dagsById.get(dagId) ?? []).some((dag) => {
        const { triggeredBy = [], mayBeTriggeredBy = [] } = this.graph.nodes.get(dag) ?? {};
        return mayBeTriggeredBy.length > 0 || triggeredBy.some(({ trigger }) => choosesLogicalDate(trigger));
      }),
    );
  }

  private calendarOf({ dag, environment, calendarsByDay }: KnownSchedule): LogicalDateCalendar | undefined {
    const { today } = this.input;
    return getOrInsert(calendarsByDay, today, () => logicalDateCalendarOfDag(dag, environment, today));
  }

  private compare(
    deployed: DeployedDag,
    link: SensorLink,
    expression: RunDateExpression,
    target: DeployedDag,
  ): DateFindingText | undefined {
    const [own, theirs] = [knownScheduleOfDag(deployed), knownScheduleOfDag(target)];
    if (!own || !theirs || typeof expression.from === 'number') return undefined;
    if (own.timetable.kind === 'assets') {
      const [sensorName, targetName] = [code(link.task.id), code(target.dag.id)];
      // A sensor gets no instance after its DAG's end date.
      const end = effectiveEndDate(own.dag, own.environment);
      if (end && (end.kind === 'unknown' || end.value.time < this.input.today)) return undefined;
      // On Airflow 3, `missing-logical-date` reports it.
      const isOffSchedule =
        !hasBehaviour('assetRunsHaveNoLogicalDate', own.environment.version) &&
        constantShiftOfRunDate(expression) !== undefined &&
        !this.getsChosenDates(deployed.dag.id) &&
        this.calendarOf(theirs) !== undefined;
      const message = `Sensor ${sensorName} can never succeed in a run that an asset starts: such a run has no logical date that is on the schedule of ${targetName}. Give it an ${code('execution_date_fn')} that returns the logical date of the run to wait for.`;
      return isOffSchedule ? { message } : undefined;
    }
    const texts = own.textsByTarget.get(theirs) ?? new Map<string, DateFindingText | undefined>();
    own.textsByTarget.set(theirs, texts);
    const key = JSON.stringify([this.input.today, link.task.id, link.sensor.mapIndex, expression]);
    return getOrInsert(texts, key, () => this.compareScheduledRuns(own, link, expression, theirs));
  }

  private compareScheduledRuns(
    own: KnownSchedule,
    link: SensorLink,
    expression: RunDateExpression,
    theirs: KnownSchedule,
  ): DateFindingText | undefined {
    const [sensorName, targetName] = [code(link.task.id), code(link.target.id)];
    const calendar = this.calendarOf(own);
    if (!calendar || own.timetable.kind !== 'timed') return undefined;
    if (theirs.timetable.kind === 'assets')
      return {
        message: `Sensor ${sensorName} can never succeed in a scheduled run: ${targetName} runs when its assets are updated, so none of its runs has the logical date that the sensor looks for. Give the awaited task an outlet, and schedule this DAG on that.`,
      };
    const targetCalendar = this.calendarOf(theirs);
    const mismatch = targetCalendar && findAwaitedDateMismatch(calendar, expression, targetCalendar);
    if (!mismatch || theirs.timetable.kind !== 'timed') return undefined;
    // A branch or `soft_fail` is how a sensor is kept out of the runs on which it cannot match.
    const mayBeMeant = findTasksThatMayBeSkipped(link.dag).has(link.task.id);
    if (mismatch.missed < mismatch.runs && mayBeMeant) return undefined;
    return describeMismatch(
      link,
      mismatch,
      theirs.timetable,
      findTimingAssumption(own.environment, expression, own.timetable, theirs.timetable),
    );
  }
}

/** By default a triggered run is dated at the microsecond of its triggering, which no sensor can name. */
function choosesLogicalDate({ logicalDate }: DagTrigger): boolean {
  if (logicalDate.kind === 'unknown') return true;
  return logicalDate.value !== null && (logicalDate.value.from !== 'now' || logicalDate.value.steps.length > 0);
}

/** What the comparison takes for granted, when the project's files cannot confirm it. */
function findTimingAssumption(
  environment: Environment,
  expression: RunDateExpression,
  own: TimeBasedTimetable,
  theirs: TimeBasedTimetable,
): string | undefined {
  if ([own, theirs].some(({ pace }) => pace.value.kind === 'delta'))
    return `no earlier run has moved the times of a ${code('timedelta')} schedule`;
  if (isDeploymentDescribed(environment)) return undefined;
  if (expression.from === 'dataIntervalEnd' && own.style.kind === 'assumed')
    return `${code('create_cron_data_intervals')} is Airflow's default`;
  // Two schedules in the default zone move together, so the zone matters only if the sensor sets the time in UTC.
  const inDefaultZone = [own, theirs].filter(({ zone }) => zone.kind === 'assumed').length;
  const isZoneNeeded =
    inDefaultZone === 1 || (inDefaultZone === 2 && expression.steps.some(({ kind }) => kind === 'replace'));
  return isZoneNeeded ? `${code('default_timezone')} is UTC` : undefined;
}

function describeMismatch(
  { dag, task, sensor, target }: SensorLink,
  { runs, missed, example, pattern, offsets: matching }: AwaitedDateMismatch,
  timetable: TimeBasedTimetable,
  assumption: string | undefined,
): DateFindingText {
  const outcome =
    missed === runs && runs >= minRunsToSayNever
      ? 'can never succeed in a scheduled run'
      : `cannot succeed in ${formatNumber(missed)} of ${count(runs, 'scheduled run')} in the coming year${pattern ? `, those ${pattern}` : ''}`;
  const schedule = describeSchedule(timetable)?.replace(/^./, (first) => first.toLowerCase()) ?? '';
  const cause = `the run dated ${formatLogicalDate(example.logicalDate)} waits for a run of ${code(target.id)} dated ${formatLogicalDate(example.awaited)}, but that DAG runs ${schedule}`;
  const hasDateFunction = task.arguments.known.some(
    ({ name, value }) => name === 'execution_date_fn' && value.kind !== 'none',
  );
  // A sensor on its own DAG would wait for ever for its own run, or for a later one.
  const offsets = matching.filter(({ executionDelta }) => target !== dag || executionDelta > 0);
  const advice =
    offsets.length > 0
      ? `${hasDateFunction ? `Replace ${code('execution_date_fn')} with` : 'Set'} ${offsets.map(describeExecutionDelta).join(', or ')}.`
      : `Have ${code('execution_date_fn')} return a date on that schedule${target === dag ? '' : ', or give the two DAGs one schedule'}.`;
  const isEditable = !hasDateFunction && sensor.mapIndex === undefined;
  return {
    severity: assumption === undefined && missed >= runs * minShareOfRunsToWarn ? 'warning' : 'info',
    message: `Sensor ${code(task.id)} ${outcome}${assumption ? ` (assumed: ${assumption})` : ''}: ${cause}. ${advice}`,
    remedies: (isEditable ? offsets : []).map(({ executionDelta }) => ({
      kind: 'set-execution-delta',
      tasks: [{ dag, task }],
      milliseconds: executionDelta,
    })),
  };
}

function describeExecutionDelta({ executionDelta, dueAfter }: MatchingExecutionDelta): string {
  const argument = code(`execution_delta=timedelta(${formatTimedeltaArguments(executionDelta)})`);
  if (dueAfter === undefined) return argument;
  const when =
    dueAfter === 0
      ? 'at the same time'
      : `${describeDuration(Math.abs(dueAfter))} ${dueAfter > 0 ? 'later' : 'earlier'}`;
  return `${argument} for the run that is due ${when}`;
}
