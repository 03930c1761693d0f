/** The local files and the connections that a call in a task's function works on. */
import type { Body } from '../../model/task';
import { type Expression, lastName } from '../../python';
import { isLogging } from './flow';
import { connectionAmong } from './hooks';
import type { CallNode } from './survey';

type TextOf = (expression: Expression | undefined) => string | undefined;
type FileUse = Body['localFiles'][number];

/** Well-known calls that move a file, with the position of the local path. */
const transfers = new Map<string, readonly [FileUse['mode'], position: number]>([
  ['download_file', ['write', 2]],
  ['download_to_filename', ['write', 0]],
  ['retrieve_file', ['write', 1]],
  ['urlretrieve', ['write', 1]],
  ['bulk_dump', ['write', 1]],
  ['upload_file', ['read', 0]],
  ['upload_from_filename', ['read', 0]],
  ['load_file', ['read', 0]],
  ['store_file', ['read', 1]],
  ['bulk_load', ['read', 1]],
  ['download', ['write', 2]],
  ['upload', ['read', 2]],
  ['save', ['write', 0]],
  ['savefig', ['write', 0]],
  ['dump', ['write', 1]],
  ['load', ['read', 0]],
]);

const frameCall = /^(read|scan|to|write)_(csv|json|parquet|excel|pickle|feather)$/;
const pathMethod = /^((read|write)_(text|bytes)|open)$/;
const opensFiles = /^(gzip|bz2|lzma|io|codecs|tarfile)$/;
const hookCall = /Hook$|^get_(hook|connection)$/;

export function mayHaveEffect({ func }: CallNode): boolean {
  const name = lastName(func) ?? '';
  return (
    transfers.has(name) ||
    name === 'copy_expert' ||
    [frameCall, pathMethod, hookCall].some((pattern) => pattern.test(name))
  );
}

export function argumentOf(
  { args, keywords }: CallNode,
  position: number,
  isName: (name: string) => boolean,
): Expression | undefined {
  return args[position] ?? keywords.find(({ arg }) => arg !== undefined && isName(arg))?.value;
}

function transferOf(
  { func, args }: CallNode,
  textOf: TextOf,
): readonly [FileUse['mode'], position: number] | undefined {
  const name = lastName(func) ?? '';
  if (name === 'copy_expert') return [/\bto\s+stdout\b/i.test(textOf(args[0]) ?? 'to stdout') ? 'write' : 'read', 1];
  // Any function may have such a name, and a bucket's `load` takes no local path.
  const owner = func.kind === 'Attribute' ? (lastName(func.value) ?? '') : undefined;
  if (owner === undefined && /^(download|upload|save|dump|load)$/.test(name)) return undefined;
  return /^(save|dump|load)$/.test(name) && !/^(np|numpy|joblib|torch)$/.test(owner ?? '')
    ? undefined
    : transfers.get(name);
}

/** Whether an earlier call that is handed the path may have put the file there, as a download does. */
export function mayBeMadeBy(calls: readonly CallNode[], { path, mode, at }: FileUse, textOf: TextOf): boolean {
  const onlyLooks = (call: CallNode): boolean =>
    isLogging(call) ||
    mayHaveEffect(call) ||
    /^(exists|isfile|getsize|basename|dirname|Path|str|\w*(Error|Exception))$/.test(lastName(call.func) ?? '');
  return (
    mode === 'read' &&
    calls
      .filter((call) => call.span.end <= at.start && !onlyLooks(call))
      .flatMap(({ args, keywords }) => [...args, ...keywords.map(({ value }) => value)])
      .flatMap((argument) => (argument.kind === 'List' ? argument.elts : [argument]))
      .some((argument) => textOf(argument)?.includes(path))
  );
}

export function fileUseOf(call: CallNode, textOf: TextOf): FileUse | undefined {
  const { func } = call;
  const name = lastName(func) ?? '';
  const isPathMethod =
    func.kind === 'Attribute' && pathMethod.test(name) && !opensFiles.test(lastName(func.value) ?? '');
  const [direction, position = 0] = transferOf(call, textOf) ?? [];
  if (!isPathMethod && name !== 'open' && !direction && !frameCall.test(name)) return undefined;
  const isPathKeyword = (keyword: string): boolean => /^(file|path|local_full_path|tmp_file)/i.test(keyword);
  const source = isPathMethod ? func.value : argumentOf(call, position, isPathKeyword);
  const path = textOf(source);
  if (!source || path === undefined || path.includes('://')) return undefined;
  if (name !== 'open')
    return { path, mode: direction ?? (/^(read|scan)/.test(name) ? 'read' : 'write'), at: source.span };
  const modeArgument = argumentOf(call, isPathMethod ? 0 : 1, (keyword) => keyword === 'mode');
  const mode = modeArgument ? textOf(modeArgument) : 'r';
  return mode === undefined ? undefined : { path, mode: /[wax]/.test(mode) ? 'write' : 'read', at: source.span };
}

export function connectionOf(call: CallNode, textOf: TextOf): Body['connections'][number] | undefined {
  if (!hookCall.test(lastName(call.func) ?? '')) return undefined;
  const source = connectionAmong(
    lastName(call.func) ?? '',
    call.args,
    call.keywords.map(({ arg, value }) => [arg, value] as const),
    (first) => first.kind === 'Constant' || /conn(ection)?(_id)?$/i.test(lastName(first) ?? ''),
  );
  const id = textOf(source);
  return source && id !== undefined ? { id, at: source.span } : undefined;
}
