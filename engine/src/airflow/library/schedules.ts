/** Timetables and assets. They only keep their arguments, for `summary/` to read. */
import { fn, Instance, method, PyClass, type Python, Tuple, type Value } from '../../python';
import { builderOf } from './registry';
import { type Keywords, merged, noKeywords } from '../builder/nodes';
import { createDag, dagClass } from './dags';
import { type DecoratedParts, decorator } from './decorators';
import { asInstance, keywordsOf, without } from './support';
import { TaskFactory } from './task-decorator';

/** A class whose instances hold their arguments as attributes. `*` holds all the positional ones. */
function recordClass(
  name: string,
  positionalNames: readonly string[],
  bases: readonly PyClass[] = [],
  members: Record<string, Value> = {},
): PyClass {
  const init = method('__init__', (self, call, py) => {
    const { attributes } = asInstance(py, self);
    const { known, rest } = keywordsOf(call, positionalNames);
    for (const [key, held] of known) attributes.set(key, held);
    attributes.set('*', { value: new Tuple([...call.positional], call.morePositional) });
    attributes.rest = rest;
    return null;
  });
  return new PyClass(name, { bases, isPartial: true, members: { __init__: init, ...members } });
}

const timetables: Readonly<Record<string, readonly string[]>> = {
  CronTriggerTimetable: ['cron'],
  CronDataIntervalTimetable: ['cron', 'timezone'],
  MultipleCronTriggerTimetable: [],
  DeltaTriggerTimetable: ['delta'],
  DeltaDataIntervalTimetable: ['delta'],
  EventsTimetable: ['event_dates'],
  AssetOrTimeSchedule: [],
  DatasetOrTimeSchedule: [],
  NullTimetable: [],
  OnceTimetable: [],
  ContinuousTimetable: [],
};

const combining = (name: string): Value => method(name, () => new Instance(baseAsset));
export const baseAsset: PyClass = new PyClass('BaseAsset', {
  isPartial: true,
  members: Object.fromEntries(['__and__', '__or__', '__rand__', '__ror__'].map((name) => [name, combining(name)])),
});

const assetClass = recordClass('Asset', ['name', 'uri'], [baseAsset], {
  ref: fn('ref', () => new Instance(baseAsset)),
});

/** `@asset` makes a DAG of one task, as soon as it is applied (`AssetDefinition`). */
function defineAsset(parts: DecoratedParts, py: Python): Value {
  const builder = builderOf(py);
  const { known } = parts.options;
  const functionName = py.getAttribute(parts.callable, '__name__');
  const name = known.get('name')?.value ? (known.get('name') ?? functionName) : functionName;
  const origin = { at: parts.site.nameAt };
  const implied: Keywords = {
    known: new Map([
      ['dag_id', { origin, ...name }],
      ['catchup', { value: false, origin }],
    ]),
  };
  const given = merged(implied, without(parts.options, 'name', 'uri', 'group', 'extra', 'watchers', 'outlets'));
  const dag = createDag(builder, new Instance(dagClass), builder.siteOf('decorator', parts.site), given);
  const task =
    parts.callable instanceof TaskFactory
      ? parts.callable
      : new TaskFactory({ ...parts, options: noKeywords }, { operator: 'airflow.operators.PythonOperator' });
  builder.within(dag, () => void py.call(task));
  const asset = new Instance(assetClass);
  asset.attributes.set('name', name);
  return asset;
}

export const scheduleMembers: Readonly<Record<string, Value>> = {
  ...Object.fromEntries(Object.entries(timetables).map(([name, positional]) => [name, recordClass(name, positional)])),
  ...Object.fromEntries(
    ['AssetAlias', 'AssetAll', 'AssetAny', 'DatasetAlias', 'DatasetAll', 'DatasetAny'].map((name) => [
      name,
      recordClass(name, ['name'], [baseAsset]),
    ]),
  ),
  Asset: assetClass,
  Dataset: recordClass('Dataset', ['uri'], [baseAsset]),
};

export const assetDecorator = fn('asset', decorator([], defineAsset), {
  multi: fn('multi', decorator([], defineAsset)),
});
