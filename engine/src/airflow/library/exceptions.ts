import { errorClass, PyClass } from '../../python';

const airflowException = new PyClass('AirflowException', { bases: [errorClass('Exception')] });

export function exceptionClass(name: string): PyClass {
  return name === airflowException.name ? airflowException : new PyClass(name, { bases: [airflowException] });
}
