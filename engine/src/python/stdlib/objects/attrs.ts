import {
  type Call,
  fn,
  functions,
  type NativeBody,
  type NativeModule,
  type PyClass,
  type Python,
  type Result,
} from '../../eval';
import { decorateWith, notModelled } from '../support';
import { asdict, astuple, asUsersClass, describeFields, makeRecord, readFieldOptions, replace } from './dataclasses';
import { annotatedFields, type Field, FieldMarker } from './records';

/** Its `default` and `validator` decorate methods of the class. Validators are not run, as they only refuse. */
class Attribute extends FieldMarker {
  override getAttribute(py: Python, name: string): Result | undefined {
    if (name === 'validator') return fn(name, (call) => call.traced(0));
    if (name !== 'default') return undefined;
    return fn(name, (call) => {
      this.options = { ...this.options, makeDefault: (self) => py.call(call.value(0), [self]) };
      return call.traced(0);
    });
  }
}

const field: NativeBody = (call, py) => {
  const options = readFieldOptions(py, call, 'factory');
  const factory = options.default?.value instanceof FieldMarker && {
    default: undefined,
    ...options.default.value.options,
  };
  const alias = call.optional(-1, 'alias') === undefined ? undefined : call.string(-1, 'alias');
  return new Attribute({ ...options, ...factory, alias, converter: call.optional(-1, 'converter') });
};

const Factory: NativeBody = (call, py) =>
  new FieldMarker({
    makeDefault: (self) => py.call(call.value(0, 'factory'), call.flag(1, 'takes_self') ? [self] : []),
  });

function ownFields(type: PyClass, options: Call, readsAnnotations: boolean): Field[] {
  const marked = [...type.attributes].flatMap(([name, { value }]) =>
    value instanceof Attribute ? [{ name, ...value.options }] : [],
  );
  const usesAnnotations = options.flag(
    -1,
    'auto_attribs',
    readsAnnotations && marked.every(({ name }) => type.annotations.has(name)),
  );
  // A private attribute is given without its underscores.
  return (usesAnnotations ? annotatedFields(type) : marked).map((each) => ({
    ...each,
    alias: each.alias ?? each.name.replace(/^_+/, ''),
  }));
}

const classDecorator =
  (readsAnnotations: boolean): NativeBody =>
  (call, py) =>
    decorateWith(call, (target) => {
      const type = asUsersClass(py, target);
      const isRewritten =
        call.keywords.has('these') || call.keywords.has('field_transformer') || type.lookUp('__attrs_pre_init__');
      if (isRewritten) notModelled(py, 'an attrs class with hooks');
      return makeRecord(py, type, ownFields(type, call, readsAnnotations), call, '__attrs_post_init__');
    });

const [modern, classic] = [classDecorator(true), classDecorator(false)];

export const attrs: NativeModule = () =>
  functions({
    define: modern,
    frozen: modern,
    mutable: modern,
    dataclass: modern,
    s: classic,
    attrs: classic,
    field,
    ib: field,
    attrib: field,
    Factory,
    fields: describeFields,
    evolve: replace,
    asdict,
    astuple,
  });
