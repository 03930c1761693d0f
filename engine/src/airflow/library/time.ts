/** `airflow.utils.timezone` and `airflow.utils.dates`, in terms of the libraries behind them. */
import { type Call, fn, memberOf, type NativeBody, type Python, type Result, type Value } from '../../python';

function member(py: Python, module: string, ...names: readonly string[]): Value {
  return names.reduce((owner, name) => py.getAttribute(owner, name).value, py.importModule(module));
}

const utc = (py: Python): Value => member(py, 'datetime', 'timezone', 'utc');

function utcNow(_call: Call, py: Python): Result {
  return py.call(member(py, 'datetime', 'datetime', 'now'), [utc(py)]);
}

const bodies: Readonly<Record<string, NativeBody>> = {
  utcnow: utcNow,
  datetime: (call, py) =>
    py.invoke(
      member(py, 'datetime', 'datetime'),
      call.with(call.positional, new Map([['tzinfo', { value: utc(py) }], ...call.keywords])),
    ),
  parse: (call, py) => py.call(member(py, 'pendulum', 'parse'), [call.traced(0, 'string')]),
  days_ago(call, py) {
    const time = ['hour', 'minute', 'second', 'microsecond'].map(
      (name, i) => [name, call.int(i + 1, name, 0)] as const,
    );
    const today = py.call(py.getAttribute(py.call(fn('utcnow', utcNow)).value, 'replace').value, [], time);
    return py.operate('-', today.value, py.call(member(py, 'datetime', 'timedelta'), [call.traced(0, 'n')]).value);
  },
};

export function timeMembers(py: Python, name: string): Value | undefined {
  const body = memberOf(bodies, name);
  return name === 'utc' ? utc(py) : body && fn(name, body);
}
