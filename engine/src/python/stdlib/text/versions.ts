import {
  type HashKey,
  memberOf,
  type NativeBody,
  type NativeModule,
  fn,
  PyObject,
  type Python,
  type Result,
  tuple,
  type Value,
} from '../../eval';
import { nativeClass, notModelled } from '../support';

/** A final release. Code compares Airflow's with another to choose its imports and arguments. */
class Version extends PyObject {
  readonly typeName = 'Version';

  constructor(private readonly release: readonly number[]) {
    super();
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    const [major = 0, minor = 0, micro = 0] = this.release;
    return memberOf(
      { major, minor, micro, release: tuple(this.release), base_version: this.str(), public: this.str() },
      name,
    );
  }

  override compare(_py: Python, other: Value): number | undefined {
    if (!(other instanceof Version)) return undefined;
    const longer = this.release.length > other.release.length ? this.release : other.release;
    return (
      longer.map((_, index) => (this.release[index] ?? 0) - (other.release[index] ?? 0)).find((step) => step !== 0) ?? 0
    );
  }

  override hashKey(): HashKey {
    return `\0version ${this.release.slice(0, this.release.findLastIndex((part) => part > 0) + 1).join()}`;
  }

  override str(): string {
    return this.release.join('.');
  }
}

const parse: NativeBody = (call, py) => {
  const text = call.string(0, 'version');
  return /^\d{1,9}(?:\.\d{1,9}){0,9}$/.test(text)
    ? new Version(text.split('.').map(Number))
    : notModelled(py, 'this version');
};

export const packagingVersion: NativeModule = () => ({
  Version: nativeClass('Version', parse),
  parse: fn('parse', parse),
});
