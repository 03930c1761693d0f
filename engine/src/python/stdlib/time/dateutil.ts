import { sum } from '../../../base/collections';
import { day } from '../../../base/time';
import {
  type Call,
  functions,
  type NativeBody,
  type NativeModule,
  type Operator,
  PyObject,
  type Python,
  type Result,
  type TimeDatum,
  type Value,
} from '../../eval';
import { allowOnly, nativeClass } from '../support';
import { daysInMonth, fieldNames, type Fields, fieldsOf, wallOf } from './calendar';
import { checkedWall, Moment, roundingBy } from './moment';
import { parseIso } from './parse';
import { TimeDelta, units, wholeMilliseconds } from './timedelta';

class RelativeDelta extends PyObject {
  readonly typeName = 'relativedelta';

  constructor(
    private readonly months: number,
    private readonly milliseconds: number,
    /** The singular arguments, such as `day=1`, which replace a field. */
    private readonly absolute: Partial<Fields>,
  ) {
    super();
  }

  override operate(py: Python, operator: Operator, other: Value, isReflected: boolean): Result | undefined {
    if (operator === '*' && typeof other === 'number') return this.times(other);
    if (!(other instanceof Moment)) return undefined;
    if (operator === '+') return this.addTo(py, other);
    return operator === '-' && isReflected ? this.times(-1).addTo(py, other) : undefined;
  }

  override negate(): Result {
    return this.times(-1);
  }

  override isTrue(): boolean {
    return this.months !== 0 || this.milliseconds !== 0 || Object.keys(this.absolute).length > 0;
  }

  override equals(_py: Python, other: Value): boolean | undefined {
    return other instanceof RelativeDelta ? undefined : false;
  }

  override toDatum(): TimeDatum | undefined {
    const { months, milliseconds, absolute } = this;
    return Object.keys(absolute).length > 0 ? undefined : { kind: 'delta', value: { months, milliseconds } };
  }

  private times(factor: number): RelativeDelta {
    return new RelativeDelta(this.months * factor + 0, this.milliseconds * factor + 0, this.absolute);
  }

  private addTo(py: Python, moment: Moment): Result | undefined {
    const changesClock = this.milliseconds % day !== 0 || fieldNames.slice(3).some((name) => name in this.absolute);
    if (moment.reading.isDate && changesClock) return undefined;
    const fields = { ...moment.fields, ...this.absolute };
    const { year, month } = fieldsOf(wallOf({ ...fieldsOf(0), year: fields.year, month: fields.month + this.months }));
    const wall = checkedWall(py, { ...fields, year, month, day: Math.min(fields.day, daysInMonth({ year, month })) });
    const rounding = roundingBy((field) => field in this.absolute, moment.reading.rounding);
    return moment.with(py, { wall, rounding }).operate(py, '+', new TimeDelta(this.milliseconds), false);
  }
}

function readRelativeDelta(call: Call, py: Python): RelativeDelta {
  const lengths = Object.entries(units).filter(([name]) => name !== 'milliseconds');
  allowOnly(py, call, 0, ['years', 'months', ...lengths.map(([name]) => name), ...fieldNames]);
  return new RelativeDelta(
    call.int(-1, 'years', 0) * 12 + call.int(-1, 'months', 0),
    wholeMilliseconds(py, sum(lengths.map(([name, unit]) => call.number(-1, name, 0) * unit))),
    Object.fromEntries(
      fieldNames.filter((name) => call.optional(-1, name) !== undefined).map((name) => [name, call.int(-1, name)]),
    ),
  );
}

export const dateutilRelativeDelta: NativeModule = () => ({
  relativedelta: nativeClass('relativedelta', readRelativeDelta),
});

const parse: NativeBody = (call, py) => {
  allowOnly(py, call, 1);
  return new Moment({ ...parseIso(py, call.string(0)), isDate: false });
};

export const dateutilParser: NativeModule = () => functions({ parse, isoparse: parse });
