import { code } from '../../../base/text';
import { Dict, known, PyClass, type Python, type Value } from '../../eval';
import { notModelled } from '../support';

export interface ModelSettings {
  readonly keepsExtra: boolean;
  /** A field that has an alias may also be given by its name. */
  readonly takesNames: boolean;
  readonly keepsEnumValues: boolean;
}

const namesAllowed = ['populate_by_name', 'validate_by_name', 'allow_population_by_field_name'];

/** Settings that are modelled, or that never change a value. */
const understood = new Set([
  ...namesAllowed,
  ...`extra use_enum_values frozen allow_mutation title strict arbitrary_types_allowed validate_assignment
  from_attributes orm_mode protected_namespaces json_schema_extra schema_extra json_encoders`.split(/\s+/),
]);

/** From `model_config` and `class Config`, of the model and of its bases. */
export function settingsOf(py: Python, type: PyClass): ModelSettings {
  const settings = new Map(type.mro.toReversed().flatMap(ownSettings));
  for (const name of settings.keys()) {
    if (!understood.has(name)) notModelled(py, `a pydantic model with the setting ${code(name)}`);
  }
  const isOn = (name: string): boolean => py.isTrue(settings.get(name) ?? false);
  return {
    keepsExtra: known(settings.get('extra') ?? null) === 'allow',
    takesNames: namesAllowed.some(isOn),
    keepsEnumValues: isOn('use_enum_values'),
  };
}

function ownSettings({ attributes }: PyClass): [string, Value][] {
  const config = known((attributes.get('model_config') ?? attributes.get('Config'))?.value ?? null);
  if (config instanceof Dict)
    return [...config.walk()].flatMap(({ key, value }) => (typeof key === 'string' ? [[key, value]] : []));
  if (!(config instanceof PyClass)) return [];
  return [...config.attributes].flatMap(([name, { value }]) => (name.startsWith('__') ? [] : [[name, value]]));
}
