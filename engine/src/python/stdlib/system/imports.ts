/** The modules through which code reaches the import system. */
import { code } from '../../../base/text';
import {
  Bag,
  fn,
  functions,
  known,
  methodOf,
  type Methods,
  Module,
  type NativeModule,
  PyIterator,
  PyObject,
  type Python,
  type Result,
  type Traced,
  type Value,
} from '../../eval';
import { frameAt } from '../objects/inspect';
import { namedTupleClass } from '../objects/named-tuple';
import { notModelled } from '../support';
import { kindAt, listFolder, notInWorkspace, pathOf } from './workspace';

/** `sys.modules`. A module that is not in it here may have been imported by Airflow, so a miss is unknown. */
class LoadedModules extends PyObject {
  readonly typeName = 'dict';

  override getItem(py: Python, key: Value): Result | undefined {
    return typeof key === 'string' ? py.modules.get(key) : undefined;
  }

  override setItem(py: Python, key: Traced, { value }: Traced): void {
    if (typeof key.value === 'string') py.modules.set(key.value, value);
  }

  override contains(py: Python, key: Value): boolean {
    return this.getItem(py, key) !== undefined || notModelled(py, 'which modules are loaded');
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    return methodOf(loadedModulesMethods, this, name);
  }
}

const loadedModulesMethods: Methods<LoadedModules> = { get: (modules, call, py) => py.getItem(modules, call.value(0)) };

export const sys: NativeModule = (py) => ({
  path: py.searchPath,
  modules: new LoadedModules(),
  _getframe: fn('_getframe', (call) => frameAt(py, call.int(0, undefined, 0))),
  exit: fn('exit', () => py.raise('SystemExit', '')),
});

export const importlib: NativeModule = () =>
  functions({
    import_module(call, py) {
      const name = call.string(0, 'name');
      const level = /^\.*/.exec(name)?.[0].length ?? 0;
      if (level === 0) return py.importModule(name);
      const base = call.string(1, 'package').split('.');
      return py.importModule([...base.slice(0, base.length - level + 1), name.slice(level)].filter(Boolean).join('.'));
    },
    reload: (call) => call.traced(0),
    invalidate_caches: () => null,
  });

export const importlibUtil: NativeModule = () =>
  functions({
    spec_from_file_location(call, py) {
      const name = call.string(0, 'name');
      const origin = pathOf(py, call.value(1, 'location'));
      const execute = fn('exec_module', (inner) => {
        const module = known(inner.value(0));
        if (!(module instanceof Module)) return notModelled(py, `the module ${code(name)}`);
        return py.runFile(py.system.locate(origin), name, module) ? null : notInWorkspace(py, 'file', origin);
      });
      return new Bag('ModuleSpec', { name, origin, loader: new Bag('SourceFileLoader', { exec_module: execute }) });
    },
    module_from_spec: (call, py) => new Module(pathOf(py, py.getAttribute(call.value(0), 'name').value)),
  });

export const pkgutil: NativeModule = () =>
  functions({
    iter_modules(call, py) {
      const prefix = call.string(1, 'prefix', '');
      const folders = py.values(call.optional(0, 'path') ?? py.unknown('the installed modules'));
      const found = folders.flatMap((folder) => modulesIn(py, pathOf(py, folder)));
      return new PyIterator(
        found.map(([name, isPackage]) =>
          py.call(moduleInfo(py), [py.unknown('a module finder'), prefix + name, isPackage]),
        ),
      );
    },
  });

function moduleInfo(py: Python): Value {
  return namedTupleClass(
    py,
    'ModuleInfo',
    ['module_finder', 'name', 'ispkg'].map((name) => ({ name })),
  );
}

function modulesIn(py: Python, folder: string): [name: string, isPackage: boolean][] {
  return listFolder(py, folder).flatMap(({ name, kind }): [string, boolean][] => {
    if (kind === 'file')
      return /^[^.]+\.py$/.test(name) && name !== '__init__.py' ? [[name.slice(0, -'.py'.length), false]] : [];
    return !name.includes('.') && kindAt(py, `${folder}/${name}/__init__.py`) ? [[name, true]] : [];
  });
}
