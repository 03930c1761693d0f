import { relative } from 'node:path/posix';
import { type Call, functions, type NativeBody, type NativeModule, type Python, type Result, tuple } from '../../eval';
import { chargeForText, notModelled } from '../support';
import { absolutePath, kindAt, normalPath, pathOf } from './workspace';

export function joinPaths(parts: readonly string[]): string {
  return parts.reduce(
    (path, part) => (part.startsWith('/') ? part : path === '' || path.endsWith('/') ? path + part : `${path}/${part}`),
    '',
  );
}

function split(path: string): [head: string, tail: string] {
  const tailStart = path.lastIndexOf('/') + 1;
  let headEnd = tailStart;
  while (path[headEnd - 1] === '/') headEnd--;
  return [path.slice(0, headEnd || tailStart), path.slice(tailStart)];
}

/** Leading dots belong to the name. */
function splitExtension(path: string): [root: string, extension: string] {
  const dot = path.lastIndexOf('.');
  const hasStem = /[^.]/.test(path.slice(path.lastIndexOf('/') + 1, Math.max(dot, 0)));
  return hasStem ? [path.slice(0, dot), path.slice(dot)] : [path, ''];
}

/** Links are resolved only in workspace paths, so that a path inside a container keeps its spelling. */
export function realPath(py: Python, path: string): string {
  const absolute = absolutePath(py, path).replace(/^\/\//, '/');
  return py.system.locate(absolute) === absolute ? py.system.files.realPath(absolute) : absolute;
}

const onPath =
  (body: (path: string, py: Python, call: Call) => Result): NativeBody =>
  (call, py) =>
    body(pathOf(py, call.value(0, 'path')), py, call);

const members = functions({
  join(call, py) {
    const path = joinPaths(call.values.map((part) => pathOf(py, part)));
    chargeForText(py, path.length);
    return path;
  },
  split: onPath((path) => tuple(split(path))),
  dirname: onPath((path) => split(path)[0]),
  basename: onPath((path) => split(path)[1]),
  splitext: onPath((path) => tuple(splitExtension(path))),
  normpath: onPath(normalPath),
  isabs: onPath((path) => path.startsWith('/')),
  abspath: onPath((path, py) => absolutePath(py, path)),
  realpath: onPath((path, py) => realPath(py, path)),
  relpath: onPath(
    (path, py, call) =>
      relative(absolutePath(py, pathOf(py, call.optional(1, 'start') ?? '.')), absolutePath(py, path)) || '.',
  ),
  expanduser: onPath((path, py) => (path.startsWith('~') ? notModelled(py, 'the home folder') : path)),
  expandvars: onPath((path, py) => (path.includes('$') ? notModelled(py, 'a path with env vars in it') : path)),
  exists: onPath((path, py) => kindAt(py, path) !== undefined),
  isfile: onPath((path, py) => kindAt(py, path) === 'file'),
  isdir: onPath((path, py) => kindAt(py, path) === 'folder'),
});

export const osPath: NativeModule = () => ({ ...members, sep: '/', pardir: '..', curdir: '.' });
