/** The connections of hooks that are made while the file loads. */
import type { Argument } from '../../model/datum';
import { Dict, Sequence, Unknown, type Value } from '../../python';
import type { TaskNode } from '../builder/nodes';

/** Of `PostgresHook("db")`, or of a method of it. */
export function connectionOfHook(value: Value | undefined): Argument | undefined {
  if (!(value instanceof Unknown)) return undefined;
  const { receiver } = value.details;
  const { knownType = '', madeWith } = (receiver instanceof Unknown ? receiver : value).details;
  if (!madeWith || !knownType.endsWith('Hook')) return undefined;
  const held = connectionAmong(knownType, madeWith.positional, [...madeWith.keywords]);
  if (typeof held?.value !== 'string') return undefined;
  const at = held.origin?.at ?? madeWith.site.at;
  const name = `${knownType.replace(/Hook$/, '').toLowerCase()}_conn_id`;
  return { name, value: { kind: 'string', value: held.value }, nameAt: at, at, via: [] };
}

const takesIdFirst =
  /^get_|(Postgres|Sql|SQL|Sqlite|Oracle|Snowflake|Jdbc|Odbc|DbApi|Trino|Presto|Hive\w*|Vertica|Teradata|Exasol|ClickHouse|Databricks|Mongo|Redis|Cassandra|Neo4j|Salesforce|SSH|FTPS?|Samba|Imap)Hook$/;

/** Another hook's first argument may be a token, and an id is shown: it counts only if it `isPlainlyId`. */
export function connectionAmong<T>(
  hook: string,
  [first]: readonly T[],
  keywords: readonly (readonly [string | undefined, T])[],
  isPlainlyId: (argument: T) => boolean = () => false,
): T | undefined {
  const isId = first !== undefined && hook !== 'HttpHook' && (takesIdFirst.test(hook) || isPlainlyId(first));
  return keywords.find(([name]) => name?.endsWith('conn_id'))?.[1] ?? (isId ? first : undefined);
}

/** The hooks among the arguments of the operator and of its function. */
export function hookConnectionsOf({ spec, settings }: TaskNode): Argument[] {
  const [positional, named] = [settings.get('op_args')?.value, settings.get('op_kwargs')?.value];
  const given = [
    ...spec.own.known.values(),
    ...(positional instanceof Sequence ? positional.items : []),
    ...(named instanceof Dict ? named.entries.values() : []),
  ];
  return given.flatMap(({ value }) => connectionOfHook(value) ?? []);
}
