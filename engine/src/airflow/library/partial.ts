/** `Operator.partial`, and what `expand` and `expand_kwargs` are given. */
import { takesArgument } from '../../facts/arguments';
import { holds } from '../../facts/behaviour';
import type { Site } from '../../model/task';
import {
  type Call,
  Instance,
  type Keyed,
  methodOf,
  type Methods,
  PyClass,
  PyObject,
  type Python,
  type Result,
} from '../../python';
import { type Expansion, type Keywords, merged } from '../builder/nodes';
import { builderOf } from './registry';
import { dependOn } from './results';
import { keywordsOf, without } from './support';
import { createTask, type Placement, placementOf } from './tasks';
import { templatedValues } from './template-fields';

/** The operators that come with Airflow or one of its providers. */
export const airflowClasses = new WeakSet<PyClass>();

/** What `Operator.partial(...)` gives. */
class OperatorPartial extends PyObject {
  readonly typeName = 'OperatorPartial';

  constructor(
    readonly type: PyClass,
    readonly given: Keywords,
    readonly site: Site,
    readonly placement: Placement,
  ) {
    super();
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return methodOf(partialMethods, this, name);
  }
}

export function expansionOf(call: Call): Expansion {
  const unknown = call.moreKeywords ? [{ value: call.moreKeywords }] : [];
  const inputs: Keyed[] = [...call.positional, ...call.keywords.values(), ...unknown];
  return { inputs, at: call.site.at };
}

export function keywordSetsOf(call: Call): Expansion {
  return { inputs: [call.traced(0, 'kwargs')], at: call.site.at };
}

/** A mapped task's `__init__` does not run until the task does, so only what `partial` was given counts. */
function expand({ type, given, site, placement }: OperatorPartial, expansion: Expansion, py: Python): Instance {
  const builder = builderOf(py);
  const instance = new Instance(type);
  const signature = airflowClasses.has(type) ? 'provider' : 'unknown';
  const task = createTask(builder, { instance, site, given, placement, expansion, signature });
  dependOn(builder, task, [...expansion.inputs.map(({ value }) => value), ...templatedValues(py, instance, given)]);
  return instance;
}

const partialMethods: Methods<OperatorPartial> = {
  expand: (self, call, py) => expand(self, expansionOf(call), py),
  expand_kwargs: (self, call, py) => expand(self, keywordSetsOf(call), py),
};

export function partial(call: Call, py: Python): Result {
  const builder = builderOf(py);
  const type = call.value(0);
  if (!(type instanceof PyClass)) return py.unknown('`partial`');
  const { version } = builder;
  const written = keywordsOf(call);
  const placement = placementOf(
    builder,
    holds('partialTakesTaskGroup', version) ? written : without(written, 'task_group'),
  );
  const defaults = holds('defaultArgsBeatPartial', version) ? [...merged(...placement.defaults).known.keys()] : [];
  const given = without(written, ...defaults.filter((name) => takesArgument('task', name, version)));
  return new OperatorPartial(type, given, builder.siteOf('partial', call.site), placement);
}
