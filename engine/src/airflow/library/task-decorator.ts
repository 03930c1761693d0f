/** `@task` and its variants, `@setup` and `@teardown`. */
import {
  type Call,
  dictOfKeywords,
  fn,
  functions,
  Instance,
  methodOf,
  type Methods,
  type NativeBody,
  PyObject,
  type Python,
  type Result,
  Tuple,
  type Value,
} from '../../python';
import { type Expansion, type Keywords, merged, noKeywords } from '../builder/nodes';
import { Decorated, type DecoratedParts, decorator } from './decorators';
import { expansionOf, keywordSetsOf } from './partial';
import { builderOf } from './registry';
import { dependOn, XComArg } from './results';
import { operatorClass } from './stand-ins';
import { keywordsOf } from './support';
import { taskVariants } from './task-classes';
import { createTask, placementOf, setCallable } from './tasks';
import { markRole } from './wiring';

interface Traits {
  /** The dotted name of the operator that the decorator stands for. */
  readonly operator: string;
  readonly role?: 'is_setup' | 'is_teardown';
  readonly isConditional?: boolean;
}

export class TaskFactory extends Decorated {
  readonly typeName = '_TaskDecorator';

  constructor(
    parts: DecoratedParts,
    readonly traits: Traits,
  ) {
    super(parts);
  }

  override call(py: Python, call: Call): Result {
    return this.build(py, call, keywordsOf(call));
  }

  override getAttribute(py: Python, name: string): Result | undefined {
    if (name === '_airflow_is_task_decorator') return true;
    return methodOf(factoryMethods, this, name) ?? super.getAttribute(py, name);
  }

  build(py: Python, call: Call, keywords: Keywords, expansion?: Expansion): XComArg {
    const builder = builderOf(py);
    const { callable, options } = this.parts;
    const given = merged(this.nameAs(py, 'task_id'), options);
    const instance = new Instance(operatorClass(py, this.traits.operator));
    const site = builder.siteOf('decorator', this.parts.site, call.site.at);
    const signature = this.traits.operator.startsWith('airflow.operators.') ? 'standard' : 'unknown';
    const task = createTask(builder, {
      instance,
      site,
      given,
      expansion,
      signature,
      placement: placementOf(builder, given),
      makesIdUnique: true,
    });
    const positional = new Tuple(expansion ? [] : [...call.positional], call.morePositional);
    const named = dictOfKeywords(keywords.known, { moreKeywords: keywords.rest });
    instance.attributes
      .set('python_callable', { value: callable })
      .set('op_args', { value: positional })
      .set('op_kwargs', { value: named });
    setCallable(py, task, callable);
    task.isConditional = this.traits.isConditional ?? false;
    const inputs = [...(expansion?.inputs ?? []), ...options.known.values()].map(({ value }) => value);
    dependOn(builder, task, [positional, named, ...inputs]);
    if (this.traits.role) markRole(builder, instance, this.traits.role);
    return new XComArg([task]);
  }
}

const factoryMethods: Methods<TaskFactory> = {
  override: ({ parts, traits }, call) =>
    new TaskFactory({ ...parts, options: merged(parts.options, keywordsOf(call)) }, traits),
  partial: ({ parts, traits }, call) =>
    new TaskFactory({ ...parts, bound: merged(parts.bound, keywordsOf(call)) }, traits),
  expand: (self, call, py) => self.build(py, call, self.parts.bound, expansionOf(call)),
  expand_kwargs: (self, call, py) => self.build(py, call, self.parts.bound, keywordSetsOf(call)),
};

function operatorFor(variant: string): string {
  const own = taskVariants.find((each) => each.variant === variant)?.operator;
  if (own !== undefined) return `airflow.operators.${own}`;
  const name = variant.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase());
  return `airflow.providers.${variant.startsWith('kubernetes') ? 'KubernetesPod' : name}Operator`;
}

export function taskDecorator(variant: string, preset = noKeywords): NativeBody {
  return decorator(
    [],
    (parts) =>
      new TaskFactory({ ...parts, options: merged(preset, parts.options) }, { operator: operatorFor(variant) }),
  );
}

/** `task`, whose attributes are its variants. `preset` holds the DAG for `@dag.task`. */
export class TaskDecorators extends PyObject {
  readonly typeName = 'TaskDecoratorCollection';

  constructor(private readonly preset = noKeywords) {
    super();
  }

  override call(py: Python, call: Call): Result {
    return taskDecorator('python', this.preset)(call, py);
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    if (name.startsWith('__')) return undefined;
    if (name === 'run_if' || name === 'skip_if')
      return fn(name, () => fn(name, (call) => withTraits(call.value(0), call, { isConditional: true })));
    return fn(name, taskDecorator(name, this.preset));
  }
}

function withTraits(value: Value, { site }: Pick<Call, 'site'>, traits: Partial<Traits>): TaskFactory {
  if (value instanceof TaskFactory) return new TaskFactory(value.parts, { ...value.traits, ...traits });
  return new TaskFactory(
    { callable: value, site, options: noKeywords, bound: noKeywords },
    { operator: operatorFor('python'), ...traits },
  );
}

export const roleDecorators = functions({
  setup: decorator([], (parts) => withTraits(parts.callable, parts, { role: 'is_setup' })),
  teardown: decorator([], (parts) => withTraits(parts.callable, parts, { role: 'is_teardown' })),
});
