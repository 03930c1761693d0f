/** The local files and the connections that a call in a task's function works on. */
import type { Body } from '../../model/task';
import { type Expression, lastName } from '../../python';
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
]);

const frameCall = /^(read|to)_(csv|json|parquet|excel|pickle|feather)$/;
const pathMethod = /^((read|write)_(text|bytes)|open)$/;
const hookCall = /Hook$|^get_(hook|connection)$/;

export function mayHaveEffect({ func }: CallNode): boolean {
  const name = lastName(func) ?? '';
  return transfers.has(name) || [frameCall, pathMethod, hookCall].some((pattern) => pattern.test(name));
}

function argumentOf(
  { args, keywords }: CallNode,
  position: number,
  isName: (name: string) => boolean,
): Expression | undefined {
  return args[position] ?? keywords.find(({ arg }) => arg !== undefined && isName(arg))?.value;
}

export function fileUseOf(call: CallNode, textOf: TextOf): FileUse | undefined {
  const { func } = call;
  const name = lastName(func) ?? '';
  const isPathMethod = func.kind === 'Attribute' && pathMethod.test(name);
  const [direction, position = 0] = transfers.get(name) ?? [];
  if (!isPathMethod && name !== 'open' && !direction && !frameCall.test(name)) return undefined;
  const isPathKeyword = (keyword: string): boolean => /^(file|path|local_full_path|tmp_file)/i.test(keyword);
  const source = isPathMethod ? func.value : argumentOf(call, position, isPathKeyword);
  const path = textOf(source);
  if (!source || path === undefined || path.includes('://')) return undefined;
  if (name !== 'open')
    return { path, mode: direction ?? (name.startsWith('read') ? 'read' : 'write'), at: source.span };
  const modeArgument = argumentOf(call, isPathMethod ? 0 : 1, (keyword) => keyword === 'mode');
  const mode = modeArgument ? textOf(modeArgument) : 'r';
  return mode === undefined ? undefined : { path, mode: /[wax]/.test(mode) ? 'write' : 'read', at: source.span };
}

export function connectionOf(call: CallNode, textOf: TextOf): Body['connections'][number] | undefined {
  if (!hookCall.test(lastName(call.func) ?? '')) return undefined;
  const source =
    call.keywords.find(({ arg }) => arg?.endsWith('conn_id'))?.value ??
    (lastName(call.func) === 'HttpHook' ? undefined : call.args[0]);
  const id = textOf(source);
  return source && id !== undefined ? { id, at: source.span } : undefined;
}
