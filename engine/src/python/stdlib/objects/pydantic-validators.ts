import {
  Bag,
  type Call,
  ClassLevelMethod,
  type Dict,
  fn,
  functions,
  known,
  type NativeBody,
  type PyClass,
  PyObject,
  type Python,
  type Result,
  type Traced,
  type Value,
  PyFunction,
} from '../../eval';
import { decorateWith, notModelled } from '../support';

type Stage = 'before' | 'after';

/** A method that pydantic calls with a field's value, or with the whole input or model when `fields` is absent. */
export class Validator extends PyObject {
  readonly typeName = 'validator';

  constructor(
    readonly callee: Value,
    readonly stage: Stage | undefined,
    readonly fields?: readonly Value[],
    /** It runs on the default too. */
    readonly isAlways = false,
  ) {
    super();
  }

  override bind(py: Python, _instance: Value | undefined, owner: PyClass): Result {
    return fn('validator', (call) => py.invoke(this.callee, call.with([{ value: owner }, ...call.positional])));
  }
}

export function validatorsOf(type: PyClass): Validator[] {
  const members = new Map(type.mro.toReversed().flatMap(({ attributes }) => [...attributes]));
  return [...members.values()].flatMap(({ value }) => (value instanceof Validator ? [value] : []));
}

interface Occasion {
  readonly stage: Stage;
  readonly field?: string;
  /** The fields that are done. */
  readonly data?: Dict;
}

export function runValidators(
  py: Python,
  type: PyClass,
  validators: readonly Validator[],
  occasion: Occasion,
  input: Traced,
): Traced {
  const { stage, field } = occasion;
  const relevant = validators.filter(({ fields }) =>
    field === undefined ? !fields : fields?.some((name) => name === field || name === '*'),
  );
  if (relevant.some((validator) => validator.stage === undefined)) notModelled(py, 'a pydantic validator of this kind');
  const due = relevant.filter((validator) => validator.stage === stage);
  return (stage === 'before' ? due.reverse() : due).reduce(
    (value, { callee }) => callValidator(py, type, callee, value, occasion),
    input,
  );
}

/** Pydantic goes by the names of a validator's parameters to decide what it is given. */
function callValidator(py: Python, type: PyClass, callee: Value, value: Traced, { field, data }: Occasion): Traced {
  const body = known(callee);
  if (!(body instanceof PyFunction)) return notModelled(py, 'a pydantic validator of this kind');
  const names = body.node.parameters
    .filter((each) => each.role === 'positional' && !each.default)
    .map(({ name }) => name);
  const receiver = names[0] === 'cls' ? [type] : [];
  const context = names
    .slice(receiver.length + 1)
    .map((name) =>
      name === 'values' && data ? data : new Bag('ValidationInfo', data && { data, field_name: field ?? null }),
    );
  return py.call(body, [...receiver, value, ...context]);
}

function marking(stage: string, fields?: readonly Value[], isAlways?: boolean): (target: Value) => Validator {
  return (target) =>
    new Validator(
      target instanceof ClassLevelMethod ? target.callee : target,
      stage === 'before' || stage === 'after' ? stage : undefined,
      fields,
      isAlways,
    );
}

const forFields =
  (stageOf: (call: Call) => string): NativeBody =>
  (call) =>
    fn('decorator', (inner) => marking(stageOf(call), call.values, call.flag(-1, 'always'))(inner.value(0)));

export const validatorDecorators = functions({
  field_validator: forFields((call) => call.string(-1, 'mode', 'after')),
  validator: forFields((call) => (call.flag(-1, 'each_item') ? 'each' : call.flag(-1, 'pre') ? 'before' : 'after')),
  model_validator: (call) => decorateWith(call, marking(call.string(-1, 'mode'))),
  // Without `pre` it is given the fields as a dictionary, which is not modelled.
  root_validator: (call) => decorateWith(call, marking(call.flag(-1, 'pre') ? 'before' : 'fields')),
});
