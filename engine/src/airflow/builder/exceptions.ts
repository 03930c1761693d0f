import type { Version } from '../../base/version';
import { holds } from '../../facts/behaviour';
import { errorClass, PyClass } from '../../python';

const airflowException = new PyClass('AirflowException', { bases: [errorClass('Exception')] });

export function exceptionClass(name: string): PyClass {
  return name === airflowException.name ? airflowException : new PyClass(name, { bases: [airflowException] });
}

/** What `BaseOperator` raises for an argument that it does not take. */
export function refusalIn(version: Version): PyClass {
  return holds('hasTaskSdk', version) ? errorClass('TypeError') : airflowException;
}
