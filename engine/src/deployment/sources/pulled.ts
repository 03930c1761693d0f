import { basename, dirname, join } from 'node:path/posix';
import { assumed, declared, type Fact, valueOf } from '../../base/fact';
import { startOfFile } from '../../base/span';
import { code } from '../../base/text';
import { parseVersion } from '../../facts/releases';
import type { ConfigProblem } from '../../model/written-setting';
import { type Description, emptyProcess } from '../deployment';
import { parseJson } from '../formats/json';
import { dig, entriesOf, factAt, textAt, type Tree, variablesOf } from '../formats/tree';
import { type Pulled, pulledFormat, pulledNames } from '../pulled-file';
import { shortPath, type Source, type ProjectFiles } from '../workspace';
import { poolSource } from './pool-exports';
import { isWide, unreadable, wideFileMessage } from './unreadable';

/** The file that `dagcap pull` writes. `others` are the deployments that it may name as its base. */
export function readPulled(workspace: ProjectFiles, source: Source, others: readonly Description[]): Description {
  const { file } = source;
  const name = shortPath(workspace, join(dirname(file), basename(file).replace(/^dagcap-server\.|\.json$/gi, '')));
  const refuse = (message: string, at = startOfFile(file)): Description => ({
    ...unreadable(workspace, 'server', file, { message, at }),
    name,
  });
  if (isWide(source.text)) return refuse(wideFileMessage);
  const { tree, error } = parseJson(source);
  if (error) return refuse(`${error.message} Repair it, or delete it and pull again.`, error.at);
  const format = Number(textAt([tree], 'version'));
  if (format > pulledFormat) return refuse(`This file has format ${format}, which needs a newer dagcap.`);
  const [airflow] = dig([tree], 'airflow');
  const version = parseVersion(textAt([tree], 'airflow') ?? '');
  if (format !== pulledFormat || !airflow || !version) return refuse('This is not a file that `dagcap pull` wrote.');

  const baseName = factAt([tree], 'base');
  const base = others.find((other) => other.name === valueOf(baseName));
  const written = new Map(variablesOf(dig([tree], 'settings')).map((each) => [each.name, each.value]));
  const settings = new Map(
    pulledNames.flatMap((each) => {
      const value = written.get(each);
      return value ? [[each, value] as const] : [];
    }),
  );
  return {
    scheduler: emptyProcess,
    ...base,
    kind: 'server',
    name,
    sources: [file, ...(base?.sources ?? [])],
    pins: [{ value: version, at: airflow.at, isExact: true }],
    reported: { version, settings },
    schedulers: factAt([tree], 'schedulers') ?? base?.schedulers,
    poolSources: [{ ...poolSource(file, poolsIn(tree)), isComplete: true }, ...(base?.poolSources ?? [])],
    durations: new Map(numbersIn(tree, 'durations').map(([key, { value, at }]) => [key, declared(value, at)])),
    mapLengths: mapLengthsIn(tree),
    problems: [...(base?.problems ?? []), ...(base ? [] : missingBase(baseName))],
  };
}

/** What a later pull takes over from this file. */
export function carriedOver(source: Source): CarriedOver {
  const { tree } = parseJson(source);
  const top = tree ? [tree] : [];
  const settings = variablesOf(dig(top, 'settings')).map(({ name, value }) => [name, valueOf(value) ?? ''] as const);
  const numbers = (key: string): Map<string, number> =>
    new Map(top.flatMap((each) => numbersIn(each, key)).map(([name, { value }]) => [name, value]));
  return {
    isReadable: tree !== undefined,
    format: Number(textAt(top, 'version')),
    base: textAt(top, 'base'),
    settings: new Map(settings),
    durations: numbers('durations'),
    mapLengths: numbers('mapLengths'),
  };
}

interface CarriedOver extends Pick<Pulled, 'base' | 'settings' | 'durations' | 'mapLengths'> {
  readonly isReadable: boolean;
  readonly format: number;
}

function poolsIn(tree: Tree): Parameters<typeof poolSource>[1] {
  return entriesOf(dig([tree], 'pools')).map(({ key, keyAt, value }) => ({
    name: key,
    nameAt: keyAt,
    slots: factAt([value], 'slots') ?? declared('', value.at),
    includeDeferred: factAt([value], 'includeDeferred'),
  }));
}

function numbersIn(tree: Tree, key: string): [string, { value: number; at: Tree['at'] }][] {
  return variablesOf(dig([tree], key)).flatMap(({ name, value: text, valueAt }) => {
    const value = Number(valueOf(text));
    return Number.isFinite(value) && value >= 0 ? [[name, { value, at: valueAt }]] : [];
  });
}

/** A server reports on tasks, and a task in a mapped group has the group's length. So each stands for its groups too. */
function mapLengthsIn(tree: Tree): Map<string, Fact<number>> {
  const ofTasks = numbersIn(tree, 'mapLengths').map(
    ([key, { value, at }]) => [key, assumed(Math.floor(value), 'typical on the server', at)] as const,
  );
  const ofGroups = ofTasks.flatMap(([key, fact]) =>
    [...key.matchAll(/\./g)].slice(1).map(({ index }) => [key.slice(0, index), fact] as const),
  );
  return new Map([...ofGroups, ...ofTasks]);
}

function missingBase(name: Fact<string> | undefined): ConfigProblem[] {
  if (name?.kind !== 'declared') return [];
  const message = `There is no environment ${code(name.value)}. Name another, or remove this line.`;
  return [{ kind: 'invalid', message, at: name.at }];
}
