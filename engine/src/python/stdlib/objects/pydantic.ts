import { code } from '../../../base/text';
import {
  type Call,
  ClassLevelMethod,
  dict,
  Dict,
  ellipsis,
  Float,
  GenericAlias,
  PyIterator,
  PyObject,
  Sequence,
  Unknown,
  errorClass,
  fn,
  functions,
  giveUp,
  Instance,
  plain,
  Property,
  traced,
  known,
  method,
  type NativeBody,
  type NativeModule,
  PyClass,
  type Python,
  raiseError,
  type Result,
  type Traced,
  tuple,
  type Value,
} from '../../eval';
import { allowOnly, decorateWith, notModelled } from '../support';
import { pathOf, readFile, textOfFile } from '../system/workspace';
import { copyOf } from './copy';
import { unpacked } from './dataclasses';
import { coerce } from './pydantic-types';
import {
  annotatedFields,
  asInstance,
  declareFields,
  defineComparison,
  defineRepr,
  type Field,
  FieldMarker,
  fieldsOf,
  showFields,
  storedFields,
} from './records';
import { settingsOf, type ModelSettings } from './pydantic-settings';
import { Any } from './typing';
import { runValidators, validatorDecorators, validatorsOf, type Validator } from './pydantic-validators';

const ValidationError = new PyClass('ValidationError', { bases: [errorClass('ValueError')], isPartial: true });

function declareModel(py: Python, type: PyClass): void {
  // Pydantic 1 makes a field of a plain assignment too.
  const assigned = [...type.attributes]
    .filter(([name, { value }]) => !type.annotations.has(name) && isPlainData(value))
    .map(([name, held]) => ({ name, default: held }));
  const own = [...annotatedFields(type), ...assigned].filter(
    ({ name }) => !name.startsWith('_') && name !== 'model_config',
  );
  declareFields(py, type, own);
  for (const { name } of own) type.attributes.delete(name);
}

function isPlainData(value: Value): boolean {
  return !(value instanceof PyObject) || value instanceof Float || value instanceof Sequence || value instanceof Dict;
}

function initialise(py: Python, self: Instance, call: Call): null {
  const { type } = self;
  if (call.moreKeywords) giveUp(call.moreKeywords);
  const settings = settingsOf(py, type);
  const validators = validatorsOf(type);
  const given = dict(
    [...call.keywords].map(([name, held]) => [{ value: name, origin: held.keyAt && { at: held.keyAt } }, held]),
  );
  const input = known(runValidators(py, type, validators, { stage: 'before' }, { value: given }).value);
  if (!(input instanceof Dict)) return notModelled(py, `what a validator of ${code(type.name)} returns`);

  const fields = fieldsOf(type) ?? [];
  py.willChange(self.attributes);
  for (const field of fields) self.attributes.set(field.name, fieldValue(py, self, field, input, settings, validators));
  const taken = new Set<Value>(fields.flatMap(({ name, alias = name }) => [name, alias]));
  for (const entry of settings.keepsExtra ? input.walk() : []) {
    if (typeof entry.key === 'string' && !taken.has(entry.key)) self.attributes.set(entry.key, entry);
  }
  if (type.lookUp('model_post_init')) py.call(py.getAttribute(self, 'model_post_init').value, [null]);
  runValidators(py, type, validators, { stage: 'after' }, { value: self });
  return null;
}

function fieldValue(
  py: Python,
  self: Instance,
  field: Field,
  input: Dict,
  settings: ModelSettings,
  validators: readonly Validator[],
): Traced {
  const { type } = self;
  const { name, alias = name } = field;
  const refuse = (problem: string): never =>
    raiseError(py, ValidationError, `${code(name)} of ${code(type.name)} ${problem}`);
  const given = input.lookUp(alias) ?? (settings.takesNames ? input.lookUp(name) : undefined);
  const fallback = (): Traced => defaultOf(py, self, field) ?? refuse('is missing');
  if (!given && !validators.some(({ fields, isAlways }) => isAlways && fields?.includes(name))) return fallback();
  const data = dict(self.attributes);
  const raw = runValidators(py, type, validators, { stage: 'before', field: name, data }, given ?? fallback());
  const value = coerce(py, raw, field.annotation?.() ?? Any) ?? refuse('has the wrong type');
  return runValidators(
    py,
    type,
    validators,
    { stage: 'after', field: name, data },
    settings.keepsEnumValues ? enumValue(py, value) : value,
  );
}

function defaultOf(py: Python, self: Instance, field: Field): Traced | undefined {
  if (field.makeDefault) return traced(field.makeDefault(self));
  if (field.default)
    return field.default.value === ellipsis
      ? undefined
      : { ...field.default, value: copyOf(py, field.default.value, true) };
  const annotation = field.annotation?.();
  // `Annotated` may hold a default.
  if (annotation instanceof Unknown) return { value: py.unknown(`the default of ${code(field.name)}`) };
  // Pydantic 2 refuses to go without an optional field, so code that does so runs on pydantic 1.
  return annotation instanceof GenericAlias && annotation.origin === null && annotation.parameters.includes(null)
    ? { value: null }
    : undefined;
}

function enumValue(py: Python, held: Traced): Traced {
  return held.value instanceof Instance && held.value.type.hook('iterate')
    ? py.getAttribute(held.value, 'value')
    : held;
}

function dump(self: Value, call: Call, py: Python): Result {
  allowOnly(py, call, 0, ['exclude_none']);
  if (settingsOf(py, asInstance(py, self).type).keepsExtra)
    notModelled(py, 'a model with extra fields, as a dictionary');
  const keepsNone = !call.flag(-1, 'exclude_none');
  return unpacked(py, { value: self }, (entries) =>
    dict(entries.filter(([, held]) => keepsNone || plain(held) !== null)),
  );
}

function fieldPairs(self: Value, _call: Call, py: Python): Result {
  if (settingsOf(py, asInstance(py, self).type).keepsExtra) notModelled(py, 'the fields of a model with extra ones');
  return new PyIterator(storedFields(py, self).map(({ name }) => tuple([name, py.getAttribute(self, name)])));
}

function copyModel(self: Value, call: Call, py: Python): Result {
  allowOnly(py, call, 0, ['update', 'deep']);
  const copy = copyOf(py, self, call.flag(-1, 'deep'));
  const changes = call.optional(-1, 'update') ?? dict();
  for (const name of py.values(changes)) py.setAttribute(copy, known(py.str(name)), py.getItem(changes, name));
  return copy;
}

/** A class method that makes a model from what `read` gives for its argument. */
const validating = (read: (py: Python, given: Traced, call: Call) => Traced, options: readonly string[] = []): Value =>
  new ClassLevelMethod(
    'classmethod',
    fn('model_validate', (call, py) => {
      allowOnly(py, call, 2, options);
      const model = coerce(py, read(py, call.traced(1), call), call.value(0));
      return model ?? raiseError(py, ValidationError, 'the value does not fit the model');
    }),
  );

const fromJson = (py: Python, text: Traced): Traced =>
  py.call(py.getAttribute(py.importModule('json'), 'loads').value, [text]);

const validate = validating((_py, given) => given);
const validateJson = validating(fromJson);
const validateFile = validating(
  (py, { value }, call) =>
    fromJson(py, textOfFile(readFile(py, pathOf(py, value), call.string(-1, 'encoding', 'utf-8')))),
  ['encoding'],
);

function baseModel(py: Python): PyClass {
  const type = new PyClass('BaseModel', {
    isPartial: true,
    members: {
      __init__: method('__init__', (self, call) => initialise(py, asInstance(py, self), call)),
      __str__: method('__str__', (self) => py.concat(showFields(py, self, ' '))),
      __iter__: method('__iter__', fieldPairs),
      model_dump: method('model_dump', dump),
      dict: method('dict', dump),
      model_copy: method('model_copy', copyModel),
      copy: method('copy', copyModel),
      model_validate: validate,
      parse_obj: validate,
      model_validate_json: validateJson,
      parse_raw: validateJson,
      parse_file: validateFile,
    },
    hooks: {
      onSubclass(subclass, keywords) {
        if (keywords.size > 0) subclass.attributes.set('model_config', { value: dict(keywords) });
        declareModel(py, subclass);
      },
    },
  });
  defineRepr(type);
  defineComparison(py, type, false);
  return type;
}

const fieldFunction: NativeBody = (call, py) => {
  const factory = call.optional(-1, 'default_factory');
  const aliasKeyword = ['validation_alias', 'alias'].find((keyword) => typeof call.optional(-1, keyword) === 'string');
  if (call.keywords.has('validation_alias') && aliasKeyword !== 'validation_alias')
    return py.unknown('a field with several aliases');
  return new FieldMarker({
    default: call.find(0, 'default'),
    makeDefault: factory === undefined ? undefined : () => py.call(factory),
    alias: aliasKeyword && call.string(-1, aliasKeyword),
  });
};

/** Models as pydantic 2 builds them. Constraints such as `ge` are not checked, since they only refuse. */
export const pydantic: NativeModule = (py) => ({
  ...validatorDecorators,
  ...functions({
    Field: fieldFunction,
    ConfigDict: (call) => dict(call.keywords),
    computed_field: (call) =>
      decorateWith(call, (target) => (target instanceof Property ? target : new Property(target))),
  }),
  BaseModel: baseModel(py),
  ValidationError,
  ...Object.fromEntries(['EmailStr', 'StrictStr'].map((name) => [name, py.builtin('str')])),
  ...Object.fromEntries(['PositiveInt', 'NonNegativeInt', 'StrictInt'].map((name) => [name, py.builtin('int')])),
});
