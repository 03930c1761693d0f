import {
  type Call,
  dict,
  functions,
  known,
  list,
  type NativeModule,
  PyIterator,
  type Python,
  type Result,
} from '../../eval';
import { allowOnly, chargeForText, nativeClass, notModelled } from '../support';

const dialectOptions = ['delimiter', 'quotechar', 'skipinitialspace'];

/** Rows as Python's default dialect reads them. A quoted field may go on over several of the lines. */
function* readRows(py: Python, call: Call): Generator<string[]> {
  const [delimiter, quote] = [call.string(-1, 'delimiter', ','), call.string(-1, 'quotechar', '"')];
  const skipsSpaces = call.flag(-1, 'skipinitialspace');
  let row: string[] = [];
  let field = '';
  let state: 'start' | 'plain' | 'quoted' | 'after-quote' = 'start';
  for (const { value } of py.iterate(call.value(0, 'f'))) {
    const line = known(value);
    if (typeof line !== 'string') return notModelled(py, 'these lines as CSV');
    chargeForText(py, line.length);
    for (const character of line) {
      if (state === 'quoted') {
        if (character === quote) state = 'after-quote';
        else field += character;
      } else if (character === quote && state !== 'plain') {
        if (state === 'after-quote') field += quote;
        state = 'quoted';
      } else if (character === delimiter) {
        row.push(field);
        [field, state] = ['', 'start'];
      } else if (!'\r\n'.includes(character) && !(skipsSpaces && character === ' ' && state === 'start')) {
        [field, state] = [field + character, 'plain'];
      }
    }
    if (state === 'quoted') continue;
    yield row.length === 0 && /^[\r\n]*$/.test(line) ? [] : [...row, field];
    [row, field, state] = [[], '', 'start'];
  }
  if (state === 'quoted') yield [...row, field];
}

function* readRecords(py: Python, call: Call): Generator<Result> {
  const given = call.optional(1, 'fieldnames');
  let names = given === undefined ? undefined : py.values(given);
  for (const row of readRows(py, call)) {
    if (names === undefined) {
      names = row;
    } else if (row.length > 0) {
      py.budget.tick(names.length);
      const record = dict(names.map((name, index) => [name, row[index] ?? null]));
      yield row.length > names.length ? record.set(null, list(row.slice(names.length))) : record;
    }
  }
}

function* asLists(rows: Iterable<string[]>): Generator<Result> {
  for (const row of rows) yield list(row);
}

export const csv: NativeModule = () => ({
  ...functions({
    reader(call, py) {
      allowOnly(py, call, 1, dialectOptions);
      return new PyIterator(asLists(readRows(py, call)), 'reader');
    },
  }),
  DictReader: nativeClass('DictReader', (call, py) => {
    allowOnly(py, call, 2, ['f', 'fieldnames', ...dialectOptions]);
    return new PyIterator(readRecords(py, call), 'DictReader');
  }),
});
