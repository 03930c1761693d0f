/** Airflow 1.10 offers a plugin's classes as `airflow.operators.<plugin name>`, and so on for its other kinds. */
import { basename } from 'node:path/posix';
import { readText } from '../../base/files';
import { holds } from '../../facts/behaviour';
import { filesBelow, Module, PyClass, type Python, Sequence, stepsPerLookup, type Value } from '../../python';
import { builderOf } from './registry';

export function resolvePlugin(py: Python, path: string): Value | undefined {
  const [, kind, plugin, name] = /^airflow\.(operators|sensors|hooks|macros)\.(\w+)\.(\w+)$/.exec(path) ?? [];
  if (kind === undefined || !holds('pluginsAddModules', builderOf(py).version)) return undefined;
  const folders = py
    .values(py.searchPath)
    .flatMap((folder) => (typeof folder === 'string' && basename(folder) === 'plugins' ? folder : []))
    .filter((folder) => py.system.files.kindOf(folder) === 'folder');
  for (const file of folders.flatMap((folder) => [...filesBelow(py, folder)])) {
    if (!file.endsWith('.py')) continue;
    py.budget.tick(stepsPerLookup);
    const text = readText(py.system.files, file) ?? '';
    if (!text.includes('AirflowPlugin') || !new RegExp(`['"]${plugin}['"]`).test(text)) continue;
    // Airflow loads the file under a name of its own making.
    const module = py.modules.get(file) ?? py.runFile(file, file);
    const found = module && offeredBy(py, module, plugin, kind).find((each) => nameOf(py, each) === name);
    if (found !== undefined) return found;
  }
  return undefined;
}

function offeredBy(py: Python, module: Value, plugin: string | undefined, kind: string): Value[] {
  const members = module instanceof Module ? [...module.attributes.values()] : [];
  return members.flatMap(({ value }) => {
    const offered = value instanceof PyClass && value.lookUp('name')?.value === plugin && value.lookUp(kind)?.value;
    return offered instanceof Sequence ? offered.items.map((item) => item.value) : [];
  });
}

function nameOf(py: Python, value: Value): Value | undefined {
  return py.findAttribute(value, '__name__')?.value;
}
