import { assumed, type Fact, mapFact, valueOf } from '../../base/fact';
import { holds } from '../../facts/behaviour';
import { isNewerThanKnown } from '../../facts/releases';
import { alwaysDefers, defersByDefault } from '../../facts/deferral';
import { hasTriggerRule } from '../../facts/trigger-rules';
import type { Dag } from '../../model/dag';
import type { Argument } from '../../model/datum';
import { defaultPool } from '../../model/environment';
import type { Body, Skips, Task } from '../../model/task';
import { Instance, type Keyed, lastName, PyFunction, Sequence, unwrap, type Value } from '../../python';
import type { Builder } from '../builder/builder';
import { type DagNode, type GroupNode, merged, type TaskNode } from '../builder/nodes';
import { rootsOf } from '../builder/wiring';
import { ownParametersOf } from '../library';
import type { Bodies, FunctionSummary } from './body';
import { argumentsOf } from './datum';
import { shiftedTemplatesOf } from './followed-dates';
import { hookConnectionsOf } from './hooks';
import { callArgumentsOf, givenTo, returnedCommandOf, templateFilesOf } from './inputs';
import { misdirectedArgumentsOf } from './misdirected';
import { Repeats } from './repeats';
import { flag, instant, SettingsReader, text, wholeNumber } from './settings';

/** Made once, since nearly every task has them all. */
const byDefault = {
  one: assumed(1),
  off: assumed(false),
  pool: assumed(defaultPool),
  triggerRule: assumed('all_success'),
};

/** Turns the tasks of one DAG into the model's. */
export class TaskSummariser {
  private readonly repeats: Repeats;

  constructor(
    private readonly builder: Builder,
    private readonly dag: DagNode,
    private readonly named: Pick<Dag, 'id' | 'file'>,
    /** The ids that the model shows, which are unique even where parts are unknown. */
    private readonly ids: ReadonlyMap<TaskNode | GroupNode, string>,
    private readonly bodies: Bodies,
  ) {
    this.repeats = new Repeats(builder, dag, named.id, ids, (task) => this.functionOf(task)?.body.returnsLength);
  }

  summarise(task: TaskNode): Task {
    const { site, operators, own, ownDefaults, defaults, expansion } = task.spec;
    const { settings } = this.builder.environment;
    const reader = new SettingsReader(
      this.builder,
      this.dag,
      task.settings,
      [...defaults, own],
      site.nameAt,
      !expansion,
      task.isGuarded,
    );
    const summary = this.functionOf(task);
    const ownArguments = argumentsOf(own, site.nameAt);
    const callArguments = callArgumentsOf(task);
    const repeats = this.repeats.of(task);
    const limits = this.limitsOf(task, reader);
    // Spelt out: an object that is built with a spread takes twice the room.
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
      priorityWeight: reader.fact('priority_weight', { ...wholeNumber, isChecked: false }, 'schedule') ?? byDefault.one,
      weightRule: reader.fact('weight_rule', text, 'schedule') ?? settings.defaultTaskWeightRule,
      queue: reader.fact('queue', text, 'size') ?? settings.defaultQueue,
      executor: reader.fact('executor', text, 'size'),
      startDate: reader.fact('start_date', instant, 'schedule'),
      endDate: reader.fact('end_date', instant, 'schedule'),
      takesSlot: this.takesSlot(task, reader),
      role: task.isTeardown ? 'teardown' : task.isSetup ? 'setup' : 'work',
      skips: this.skipsOf(task, summary, reader),
      waits: this.waitsOf(task, reader),
      arguments: argumentsOf(merged(...defaults, own), site.nameAt),
      ownArguments,
      defaultArgs: argumentsOf(ownDefaults, site.nameAt),
      inputs: [
        ...callArguments,
        ...hookConnectionsOf(task),
        ...returnedCommandOf(task, this.bodies),
        ...templateFilesOf(this.builder, this.dag, this.named.file, ownArguments.known),
      ],
      ownParameters: task.object instanceof Instance ? ownParametersOf(task.object.type)?.names : undefined,
      misdirected: misdirectedArgumentsOf(this.builder, this.dag, task),
      body: summary ? this.withTemplates(summary.body, task, callArguments) : this.executeBodyOf(task),
    };
  }

  private idOf(node: TaskNode | GroupNode): string {
    return this.ids.get(node) ?? node.id;
  }

  private functionOf(task: TaskNode): FunctionSummary | undefined {
    const { callable } = task;
    const summary = callable && this.bodies.summarise(callable, givenTo(task, callable, this.bodies));
    if (!summary || !task.isWrapped) return summary;
    return { ...summary, body: { ...summary.body, returnsLength: undefined }, returnedIds: () => undefined };
  }

  private withTemplates(body: Body, task: TaskNode, callArguments: readonly Argument[]): Body {
    const { callable } = task;
    if (!callable || !callArguments.some(({ value }) => value.kind === 'string' && value.value.includes('{{')))
      return body;
    const shifted = shiftedTemplatesOf(callable, givenTo(task, callable, this.bodies));
    return { ...body, contextReads: [...body.contextReads, ...shifted] };
  }

  private executeBodyOf({ object, spec }: TaskNode): Task['body'] {
    const execute = methodOf(object, 'execute');
    // A mapped task's `__init__` has not run, so its attributes are not there yet.
    const self = spec.expansion ? undefined : { value: object };
    const summary = execute && this.bodies.summarise(execute, (name) => (name === 'self' ? self : undefined));
    return summary && { ...summary.body, returnsLength: undefined };
  }

  private limitsOf(
    task: TaskNode,
    reader: SettingsReader,
  ): Pick<
    Task,
    'pool' | 'poolSlots' | 'maxActiveTisPerDag' | 'maxActiveTisPerDagrun' | 'dependsOnPast' | 'waitForDownstream'
  > {
    if (!task.spec.expansion) reader.rejectNone('pool_slots');
    let poolSlots = reader.fact('pool_slots', wholeNumber, 'limit') ?? byDefault.one;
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
      !task.spec.expansion || isDecorated || holds('mappedWaitForDownstreamSetsDependsOnPast', this.builder.version);
    const waitForDownstream = reader.fact('wait_for_downstream', flag, 'limit') ?? byDefault.off;
    const dependsOnPast = reader.fact('depends_on_past', flag, 'limit') ?? byDefault.off;
    const isAssigned = reader.isAssigned('wait_for_downstream') || reader.isAssigned('depends_on_past');
    const isImplied =
      waitsTakeEffect && !isAssigned && valueOf(waitForDownstream) !== false && valueOf(dependsOnPast) !== true;
    return {
      pool: reader.fact('pool', text, 'pool') ?? byDefault.pool,
      poolSlots,
      maxActiveTisPerDag: reader.fact(
        usesOldName ? 'task_concurrency' : 'max_active_tis_per_dag',
        wholeNumber,
        'limit',
      ),
      maxActiveTisPerDagrun: reader.fact('max_active_tis_per_dagrun', wholeNumber, 'limit'),
      dependsOnPast: isImplied ? waitForDownstream : dependsOnPast,
      waitForDownstream,
    };
  }

  private triggerRuleOf(reader: SettingsReader): Fact<string> {
    const rule = reader.fact('trigger_rule', text, 'edges') ?? byDefault.triggerRule;
    if (rule.kind !== 'declared' || hasTriggerRule(rule.value, this.builder.version)) return rule;
    const reason = '`trigger_rule` is not one that this release of Airflow knows.';
    if (!isNewerThanKnown(this.builder.version)) reader.reject(reason, rule.at);
    return reader.unknown('edges', reason, rule);
  }

  /** `DagRun.schedule_tis`. What may be set counts as set, so that the ceiling is never too low. */
  private takesSlot({ spec }: TaskNode, reader: SettingsReader): boolean {
    if (!spec.operators.includes('EmptyOperator')) return true;
    const { version } = this.builder;
    const names = [
      'on_execute_callback',
      'on_success_callback',
      ...(holds('outletsMakeEmptyOperatorRun', version) ? ['outlets'] : []),
      ...(holds('inletsMakeEmptyOperatorRun', version) ? ['inlets'] : []),
    ];
    return names.some((name) => reader.mayBeTrue(name));
  }

  private skipsOf(task: TaskNode, summary: FunctionSummary | undefined, reader: SettingsReader): Skips | undefined {
    const { operators } = task.spec;
    if (operators.includes('LatestOnlyOperator')) return { kind: 'downstream', ignoresTriggerRules: assumed(false) };
    if (operators.includes('ShortCircuitOperator')) {
      const ignoresTriggerRules = reader.fact('ignore_downstream_trigger_rules', flag, 'copies') ?? assumed(true);
      return { kind: 'downstream', ignoresTriggerRules };
    }
    if (operators.includes('BaseBranchOperator')) return { kind: 'branch', choices: this.choicesOf(task, summary) };
    const failsSoftly = ['soft_fail', 'never_fail'].some((name) => reader.mayBeTrue(name));
    return failsSoftly || task.isConditional || summary?.raisesSkip ? { kind: 'self' } : undefined;
  }

  private choicesOf(task: TaskNode, summary: FunctionSummary | undefined): string[][] | undefined {
    const arms = ['follow_task_ids_if_true', 'follow_task_ids_if_false'].map((name) => idsIn(task.settings.get(name)));
    const written = summary ? summary.returnedIds() : arms.every((ids) => ids !== undefined) ? arms : undefined;
    const tasksNamed = (id: string): (TaskNode | undefined)[] => {
      const group = this.dag.groupsById.get(id);
      return group ? rootsOf(this.builder, group) : [this.dag.tasksById.get(id)];
    };
    const choices = written?.map((ids) => ids.flatMap(tasksNamed).map((named) => named && this.ids.get(named)));
    return choices?.every((ids): ids is string[] => !ids.includes(undefined)) ? choices : undefined;
  }

  private waitsOf({ spec, object, settings }: TaskNode, reader: SettingsReader): Task['waits'] {
    const { operators } = spec;
    const isSensor = operators.includes('BaseSensorOperator');
    const isTrigger = operators.includes('TriggerDagRunOperator');
    if (operators.some(alwaysDefers) || endsByDeferring(methodOf(object, 'execute')))
      return assumed('deferred', 'the operator always defers');
    const completes = isTrigger ? reader.fact('wait_for_completion', flag, 'schedule') : undefined;
    if (isTrigger && (!completes || valueOf(completes) === false)) return undefined;
    const hasOwnPoke = methodOf(object, 'poke') !== undefined;
    const readsDefault =
      isTrigger ||
      (operators.some(defersByDefault) && !methodOf(object, 'execute')) ||
      (isSensor && !hasOwnPoke && !operators.includes('PythonSensor'));
    const written = settings.has('deferrable') ? reader.fact('deferrable', flag, 'schedule') : undefined;
    const defers = written ?? (readsDefault ? this.builder.environment.settings.defaultDeferrable : undefined);
    if (defers && (written ? valueOf(defers) !== false : valueOf(defers) === true))
      return mapFact(defers, () => 'deferred');
    if (completes) return mapFact(completes, () => 'poke');
    if (!isSensor) return undefined;
    return (
      reader.fact(
        'mode',
        { expected: 'a sensor mode', read: (mode) => (mode === 'poke' || mode === 'reschedule' ? mode : undefined) },
        'schedule',
      ) ?? assumed('poke')
    );
  }
}

/** A method of an operator class that the workspace defines. */
function methodOf(operator: Value, name: string): PyFunction | undefined {
  const method = operator instanceof Instance ? operator.type.lookUp(name)?.value : undefined;
  return method instanceof PyFunction ? method : undefined;
}

function endsByDeferring(execute: PyFunction | undefined): boolean {
  const last = execute?.node.kind === 'FunctionDef' ? execute.node.body.at(-1) : undefined;
  return last?.kind === 'Expr' && last.value.kind === 'Call' && lastName(last.value.func) === 'defer';
}

function idsIn(held: Keyed | undefined): string[] | undefined {
  const value = held && unwrap(held.value);
  const ids = value instanceof Sequence && !value.rest ? value.items.map((item) => item.value) : [value];
  return ids.every((id) => typeof id === 'string') ? ids : undefined;
}
