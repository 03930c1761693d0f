/** The packages that build DAGs from YAML. They call the same classes as DAG code does, with spans in the YAML. */
import { memberOf, type Value } from '../../python';
import { dagFactoryMembers } from './dag-factory';
import { gustyMembers } from './gusty';

const packages = { dagfactory: dagFactoryMembers, gusty: gustyMembers };

export function resolveGenerator(path: string): Value | undefined {
  const names = path.split('.');
  const members = memberOf<Readonly<Record<string, Value>>>(packages, names[0] ?? '');
  return members && memberOf(members, names.at(-1) ?? '');
}
