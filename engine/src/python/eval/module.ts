import { Namespace } from './mutable';
import { PyObject } from './values';

export class Module extends PyObject {
  readonly typeName = 'module';
  readonly attributes = new Namespace();
  /** Where a package's submodules are looked for. Empty for any other module. */
  folders: readonly string[] = [];
  /** A native module models only part of the real one, so a member that it lacks is unknown. */
  isNative = false;

  constructor(readonly name: string) {
    super();
    this.attributes.set('__name__', { value: name });
  }
}
