import { assumedFact, type Fact, mapFact, factValue } from '../../base/fact';
import { hasBehaviour } from '../../facts/behaviour';
import { isNewerThanKnownReleases } from '../../facts/releases';
import { isNamedAsDeferring, type OperatorFacts } from '../../facts/operators';
import { isTriggerRuleInRelease } from '../../facts/trigger-rules';
import type { Dag } from '../../model/dag';
import type { WrittenArgument, WrittenArguments } from '../../model/plain-value';
import { defaultPoolName } from '../../model/environment';
import type { PerTaskLimit, SchedulingField } from '../../model/scheduling-fields';
import type { ReturnedLength, RunContextRead, TaskBodySummary, SkipBehaviour, Task } from '../../model/task';
import {
  FunctionNameIndex,
  PyInstance,
  type KeyedValue,
  lastDottedName,
  PyFunction,
  PySequence,
  unwrapBuiltin,
  type Value,
} from '../../python';
import type { DagBuilder } from '../builder/builder';
import { type DagNode, type GroupNode, mergeKeywords, type TaskNode } from '../builder/nodes';
import { taskGroupRoots } from '../builder/wiring';
import { operatorFactsOf, operatorInitParameters } from '../library';
import type { FunctionSummariser, FunctionSummary } from './body';
import { toWrittenArguments, toWrittenDefaultArg } from './plain-value';
import { findShiftedTemplateDates } from './shifted-dates';
import { hookArgumentConnections } from './hooks';
import { callableArgumentsOfTask, taskArgumentLookup, returnedBashCommand, readTemplateFiles } from './inputs';
import { readTaskLinks } from './links';
import { findOperatorArgumentsInCall } from './misdirected';
import { TaskRepetitionResolver } from './repeats';
import { booleanConverter, datetimeConverter, ArgumentFactReader, stringConverter, integerConverter } from './settings';

/** Shared objects, to save memory, since nearly every task uses these defaults. */
const defaultTaskFacts = {
  one: assumedFact(1),
  off: assumedFact(false),
  pool: assumedFact(defaultPoolName),
  triggerRule: assumedFact('all_success'),
};

/** Turns the tasks of one DAG into the model's. */
export class TaskSummariser {
  private readonly repeats: TaskRepetitionResolver;

  constructor(
    private readonly builder: DagBuilder,
    private readonly dag: DagNode,
    private readonly named: Pick<Dag, 'id' | 'file'>,
    /** The ids that the model shows, which are unique even where parts are unknown. */
    private readonly ids: ReadonlyMap<TaskNode | GroupNode, string>,
    private readonly bodies: FunctionSummariser,
  ) {
    this.repeats = new TaskRepetitionResolver(builder, dag, named.id, ids, (task) => this.returnedLengthOf(task));
  }

  /** The second half of the type makes it an error to leave a field of the table unread, even an optional one. */
  summarise(task: TaskNode): Task & Record<SchedulingField<'task', 'field'>['field'], unknown> {
    const { site, operators, own, ownDefaults, defaults, expansion } = task.spec;
    const { settings } = this.builder.environment;
    const reader = new ArgumentFactReader(
      this.builder,
      this.dag,
      task.settings,
      [...defaults, own],
      site.nameAt,
      !expansion,
      task.isInsideTry,
    );
    const summary = this.functionOf(task);
    const ownArguments = toWrittenArguments(own, site.nameAt);
    const callArguments = callableArgumentsOfTask(task);
    const repeats = this.repeats.of(task);
    const limits = this.limitsOf(task, reader);
    const type = task.object instanceof PyInstance ? task.object.type : undefined;
    const facts = type && operatorFactsOf(type);
    // Every field is listed, because V8 uses twice the memory for an object that is built with a spread.
    return {
      id: this.idOf(task),
      site,
      operators,
      group: task.group?.parent && this.idOf(task.group),
      downstream: [...task.downstream.keys()].filter((next) => this.ids.has(next)).map((next) => this.idOf(next)),
      repeats,
      pool: limits.pool,
      poolSlots: limits.poolSlots,
      maxActiveTisPerDag: limits.maxActiveTisPerDag,
      maxActiveTisPerDagrun: limits.maxActiveTisPerDagrun,
      dependsOnPast: limits.dependsOnPast,
      waitForDownstream: limits.waitForDownstream,
      triggerRule: this.triggerRuleOf(reader),
      priorityWeight:
        reader.field('priority_weight', { ...integerConverter, isChecked: false }) ?? defaultTaskFacts.one,
      weightRule: reader.field('weight_rule', stringConverter) ?? settings.defaultTaskWeightRule,
      queue: reader.field('queue', stringConverter) ?? settings.defaultQueue,
      executor: reader.field('executor', stringConverter),
      startDate: reader.field('start_date', datetimeConverter),
      endDate: reader.field('end_date', datetimeConverter),
      takesSlot: this.takesSlot(task, reader),
      role: task.isTeardown ? 'teardown' : task.isSetup ? 'setup' : 'work',
      skips: this.skipsOf(task, summary, reader),
      waits: this.waitsOf(task, facts, reader),
      links: readTaskLinks(this.builder, this.named.id, task, this.idOf(task)),
      arguments: withDefaultArgs(task, ownArguments),
      ownArguments,
      defaultArgs: toWrittenArguments(ownDefaults, site.nameAt, toWrittenDefaultArg),
      // Unlike a spread, `concat` allocates no spare capacity.
      inputs: callArguments.concat(
        hookArgumentConnections(task),
        returnedBashCommand(task, this.bodies),
        readTemplateFiles(this.builder, this.dag, this.named.file, ownArguments.known),
      ),
      ownParameters: type && operatorInitParameters(type)?.names,
      connectionParameters: facts?.connectionArguments,
      misdirected: findOperatorArgumentsInCall(this.builder, this.dag, task),
      body: summary
        ? this.withTemplates(this.withGivenDates(summary.body, task), task, callArguments)
        : this.executeBodyOf(task),
    };
  }

  private idOf(node: TaskNode | GroupNode): string {
    return this.ids.get(node) ?? node.id;
  }

  private functionOf(task: TaskNode): FunctionSummary | undefined {
    const { callable } = task;
    const summary = callable && this.bodies.summarise(callable, taskArgumentLookup(task, callable, this.bodies));
    if (!summary || !task.isWrapped) return summary;
    return { ...summary, returnedIds: () => undefined, returnedLength: () => undefined };
  }

  private returnedLengthOf(task: TaskNode): ReturnedLength | undefined {
    const { callable } = task;
    return callable && this.functionOf(task)?.returnedLength(taskArgumentLookup(task, callable, this.bodies));
  }

  /** A date that the task is given, or may be, takes the place of the run's. */
  private withGivenDates(body: TaskBodySummary, task: TaskNode): TaskBodySummary {
    if (!task.callable || !body.contextReads.some(({ isRequired }) => isRequired)) return body;
    const given = taskArgumentLookup(task, task.callable, this.bodies);
    const isReplaced = ({ name }: RunContextRead): boolean => given(name)?.value !== `{{ ${name} }}`;
    if (!body.contextReads.some(isReplaced)) return body;
    return {
      ...body,
      contextReads: body.contextReads.map((read) => (isReplaced(read) ? { ...read, isRequired: false } : read)),
    };
  }

  private withTemplates(
    body: TaskBodySummary,
    task: TaskNode,
    callArguments: readonly WrittenArgument[],
  ): TaskBodySummary {
    const { callable } = task;
    if (!callable || !callArguments.some(({ value }) => value.kind === 'string' && value.value.includes('{{')))
      return body;
    const shifted = findShiftedTemplateDates(callable, taskArgumentLookup(task, callable, this.bodies));
    return { ...body, contextReads: [...body.contextReads, ...shifted] };
  }

  private executeBodyOf({ object, spec }: TaskNode): Task['body'] {
    const execute = findUserMethod(object, 'execute');
    // A mapped task's `__init__` has not run, so its attributes are not there yet.
    const self = spec.expansion ? undefined : { value: object };
    return execute && this.bodies.summarise(execute, (name) => (name === 'self' ? self : undefined)).body;
  }

  private limitsOf(
    task: TaskNode,
    reader: ArgumentFactReader,
  ): Pick<Task, 'pool' | 'poolSlots' | PerTaskLimit['field'] | 'dependsOnPast' | 'waitForDownstream'> {
    if (!task.spec.expansion) reader.rejectNone('pool_slots');
    let poolSlots = reader.field('pool_slots', integerConverter) ?? defaultTaskFacts.one;
    if (poolSlots.kind === 'declared' && poolSlots.value < 1) {
      const reason = '`pool_slots` cannot be less than 1.';
      reader.reject(reason, poolSlots.at);
      poolSlots = reader.unknown('limit', reason, poolSlots);
    }
    const usesOldName =
      !reader.has('max_active_tis_per_dag') &&
      !reader.isAssigned('max_active_tis_per_dag') &&
      !reader.isAssigned('task_concurrency') &&
      reader.has('task_concurrency') &&
      task.settings.get('task_concurrency')?.value !== 0;
    const isDecorated = task.spec.site.form === 'decorator';
    const waitsTakeEffect =
      !task.spec.expansion ||
      isDecorated ||
      hasBehaviour('mappedWaitForDownstreamSetsDependsOnPast', this.builder.version);
    const waitForDownstream = reader.field('wait_for_downstream', booleanConverter) ?? defaultTaskFacts.off;
    const dependsOnPast = reader.field('depends_on_past', booleanConverter) ?? defaultTaskFacts.off;
    const isAssigned = reader.isAssigned('wait_for_downstream') || reader.isAssigned('depends_on_past');
    const isImplied =
      waitsTakeEffect && !isAssigned && factValue(waitForDownstream) !== false && factValue(dependsOnPast) !== true;
    return {
      pool: reader.field('pool', stringConverter) ?? defaultTaskFacts.pool,
      poolSlots,
      maxActiveTisPerDag: reader.field(
        'max_active_tis_per_dag',
        integerConverter,
        usesOldName ? 'task_concurrency' : undefined,
      ),
      maxActiveTisPerDagrun: reader.field('max_active_tis_per_dagrun', integerConverter),
      dependsOnPast: isImplied ? waitForDownstream : dependsOnPast,
      waitForDownstream,
    };
  }

  private triggerRuleOf(reader: ArgumentFactReader): Fact<string> {
    const rule = reader.field('trigger_rule', stringConverter) ?? defaultTaskFacts.triggerRule;
    if (rule.kind !== 'declared' || isTriggerRuleInRelease(rule.value, this.builder.version)) return rule;
    const reason = '`trigger_rule` is not one that this release of Airflow knows.';
    if (!isNewerThanKnownReleases(this.builder.version)) reader.reject(reason, rule.at);
    return reader.unknown('edges', reason, rule);
  }

  /** `DagRun.schedule_tis`. An argument that might be set counts as set, so that the peak is never underestimated. */
  private takesSlot({ spec }: TaskNode, reader: ArgumentFactReader): boolean {
    if (!spec.operators.includes('EmptyOperator')) return true;
    const { version } = this.builder;
    const names = [
      'on_execute_callback',
      'on_success_callback',
      ...(hasBehaviour('outletsMakeEmptyOperatorRun', version) ? ['outlets'] : []),
      ...(hasBehaviour('inletsMakeEmptyOperatorRun', version) ? ['inlets'] : []),
    ];
    return names.some((name) => reader.mayBeTrue(name));
  }

  private skipsOf(
    task: TaskNode,
    summary: FunctionSummary | undefined,
    reader: ArgumentFactReader,
  ): SkipBehaviour | undefined {
    const { operators } = task.spec;
    if (operators.includes('LatestOnlyOperator'))
      return { kind: 'downstream', ignoresTriggerRules: assumedFact(false) };
    if (operators.includes('ShortCircuitOperator')) {
      const ignoresTriggerRules =
        reader.fact('ignore_downstream_trigger_rules', booleanConverter, 'copies') ?? assumedFact(true);
      return { kind: 'downstream', ignoresTriggerRules };
    }
    if (operators.includes('BaseBranchOperator')) return this.branchOf(task, summary);
    const failsSoftly = ['soft_fail', 'never_fail'].some((name) => reader.mayBeTrue(name));
    return failsSoftly || task.isConditional || summary?.raisesSkip ? { kind: 'self' } : undefined;
  }

  private branchOf(task: TaskNode, summary: FunctionSummary | undefined): SkipBehaviour {
    const arms = ['follow_task_ids_if_true', 'follow_task_ids_if_false'].map((name) =>
      taskIdsFromValue(task.settings.get(name)),
    );
    const written =
      summary && task.callable
        ? summary.returnedIds(taskArgumentLookup(task, task.callable, this.bodies))
        : arms.every((ids) => ids !== undefined)
          ? arms
          : undefined;
    const tasksNamed = (id: string): (TaskNode | undefined)[] => {
      const group = this.dag.groupsById.get(id);
      return group ? taskGroupRoots(this.builder, group) : [this.dag.tasksById.get(id)];
    };
    const choices = written?.map((ids) => ids.flatMap(tasksNamed).map((named) => named && this.ids.get(named)));
    return choices?.every((ids): ids is string[] => !ids.includes(undefined))
      ? { kind: 'branch', choices }
      : { kind: 'branch', writtenIds: written?.flat() };
  }

  private waitsOf(
    { spec, object, settings }: TaskNode,
    facts: OperatorFacts | undefined,
    reader: ArgumentFactReader,
  ): Task['waits'] {
    const { operators } = spec;
    const isSensor = operators.includes('BaseSensorOperator');
    const isTrigger = operators.includes('TriggerDagRunOperator');
    const ownExecute = findUserMethod(object, 'execute');
    const deferral = ownExecute && !isSensor && !isTrigger ? undefined : facts?.deferral;
    // A class of the project may be named so because it runs `asyncio`.
    const isDeferringByName = operators.some(isNamedAsDeferring) && (!ownExecute || mayDefer(ownExecute));
    if (deferral === 'always-defers' || isDeferringByName || endsByDeferring(ownExecute))
      return assumedFact('deferred', 'the operator always defers');
    const completes = isTrigger ? reader.fact('wait_for_completion', booleanConverter, 'schedule') : undefined;
    if (isTrigger && (!completes || factValue(completes) === false)) return undefined;
    if (deferral === 'defers-by-default' && !settings.has('deferrable'))
      return assumedFact('deferred', 'the operator defers by default');
    const readsDefault = facts
      ? deferral === 'defers-by-setting'
      : isTrigger || (isSensor && !findUserMethod(object, 'poke'));
    // `default_args` reach only the operators that have such a parameter.
    const isOnlyDefault = !spec.own.known.has('deferrable') && !reader.isAssigned('deferrable');
    const takesDefault = facts?.deferral !== undefined || (!facts && spec.site.form !== 'decorator');
    const written =
      settings.has('deferrable') && (!isOnlyDefault || takesDefault)
        ? reader.fact('deferrable', booleanConverter, 'schedule')
        : undefined;
    const defers = written ?? (readsDefault ? this.builder.environment.settings.defaultDeferrable : undefined);
    if (defers && (written ? factValue(defers) !== false : factValue(defers) === true))
      return mapFact(defers, () => 'deferred');
    if (completes) return mapFact(completes, () => 'poke');
    if (!isSensor) return undefined;
    return (
      reader.fact(
        'mode',
        { expected: 'a sensor mode', read: (mode) => (mode === 'poke' || mode === 'reschedule' ? mode : undefined) },
        'schedule',
      ) ?? assumedFact('poke')
    );
  }
}

/** Rules read these from the arguments, yet a cluster policy or a later line often assigns another value. */
const oftenAssignedArguments = ['retries', 'retry_delay', 'max_retry_delay', 'execution_timeout', 'timeout'];

function withDefaultArgs(
  { spec: { defaults, own, site }, settings }: TaskNode,
  ownArguments: WrittenArguments,
): WrittenArguments {
  const passed = mergeKeywords(...defaults, own);
  const assigned = oftenAssignedArguments.flatMap((name) => {
    const held = settings.get(name);
    return held && held.value !== passed.known.get(name)?.value ? [[name, held] as const] : [];
  });
  const all = assigned.length > 0 ? mergeKeywords(passed, { known: new Map(assigned) }) : passed;
  if (all === own) return ownArguments;
  return toWrittenArguments(
    all,
    site.nameAt,
    (name, held, fallback) =>
      (own.known.get(name) === held ? ownArguments.known.find((each) => each.name === name) : undefined) ??
      toWrittenDefaultArg(name, held, fallback),
  );
}

/** A method of an operator class that the workspace defines. */
function findUserMethod(operator: Value, name: string): PyFunction | undefined {
  const method = operator instanceof PyInstance ? operator.type.lookUp(name)?.value : undefined;
  return method instanceof PyFunction ? method : undefined;
}

function mayDefer(execute: PyFunction): boolean {
  return [...FunctionNameIndex.of(execute.node).parents.keys()].some(
    (node) => node.kind === 'Call' && /^(defer|execute|TaskDeferred)$/.test(lastDottedName(node.func) ?? ''),
  );
}

function endsByDeferring(execute: PyFunction | undefined): boolean {
  const last = execute?.node.kind === 'FunctionDef' ? execute.node.body.at(-1) : undefined;
  return last?.kind === 'Expr' && last.value.kind === 'Call' && lastDottedName(last.value.func) === 'defer';
}

function taskIdsFromValue(held: KeyedValue | undefined): string[] | undefined {
  const value = held && unwrapBuiltin(held.value);
  const ids = value instanceof PySequence && !value.rest ? value.items.map((item) => item.value) : [value];
  return ids.every((id) => typeof id === 'string') ? ids : undefined;
}
