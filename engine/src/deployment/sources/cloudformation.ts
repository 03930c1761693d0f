import { assumed, valueOf } from '../../base/fact';
import { code } from '../../base/text';
import { isKind, pathsOfKind } from '../candidates';
import type { Description } from '../deployment';
import { parseJson } from '../formats/json';
import { unknownValue } from '../formats/text';
import { dig, entriesOf, factAt, itemsOf, textAt, type Tree } from '../formats/tree';
import { parseYaml } from '../formats/yaml';
import { shortPath, type Source, sourcesAt, type ProjectFiles } from '../workspace';
import { describeMwaa } from './managed';
import { guarded, unreadable } from './unreadable';

const resourceType = 'AWS::MWAA::Environment';
const declaresResource = new RegExp(`\\bType["']?\\s*:\\s*["']?${resourceType}`);

/** The properties that bear on limits, with Terraform's name for each. */
const properties = new Map([
  ['AirflowVersion', 'airflow_version'],
  ['EnvironmentClass', 'environment_class'],
  ['MaxWorkers', 'max_workers'],
  ['Schedulers', 'schedulers'],
  ['AirflowConfigurationOptions', 'airflow_configuration_options'],
]);

/** One deployment for each MWAA environment in a CloudFormation template. */
export function readCloudFormation(workspace: ProjectFiles, yaml: readonly Source[]): Description[] {
  const paths = new Set([...yaml.map(({ file }) => file), ...pathsOfKind(workspace, 'cloudFormation')]);
  return sourcesAt(workspace, [...paths])
    .filter(({ text }) => declaresResource.test(text))
    .flatMap((source) => guarded(workspace, 'managed', source.file, () => describe(workspace, source)));
}

function describe(workspace: ProjectFiles, source: Source): Description[] {
  const { file, text } = source;
  const { tree, error } = /^\s*\{\s*"/.test(text) ? parseJson(source) : parseYaml(source);
  // A file with placeholders becomes a template only once a tool has filled them in.
  if (error) return /\{[{%]/.test(text) ? [] : [unreadable(workspace, 'managed', file, error)];
  const found = [...entriesOf(dig([tree], 'Resources')), ...entriesOf(dig([tree], 'resources', 'Resources'))].filter(
    ({ value }) => textAt([value], 'Type') === resourceType,
  );
  return found.map(({ key, keyAt, value }) => {
    const entries = entriesOf(dig([value], 'Properties')).flatMap((entry) => {
      const name = properties.get(entry.key);
      return name === undefined ? [] : [{ ...entry, key: name, value: evaluate(entry.value, tree) }];
    });
    const { settingsHome, ...managed } = describeMwaa({ kind: 'mapping', entries, at: keyAt });
    return {
      ...managed,
      name: shortPath(workspace, file) + (found.length > 1 ? `#${key}` : ''),
      settingsHome: isKind('yaml', file) && !settingsHome?.within ? settingsHome : undefined,
    };
  });
}

/** Follows parameters to their defaults, and `FindInMap`. Any other function is unknown. */
function evaluate(tree: Tree, template: Tree): Tree {
  const { at } = tree;
  const [first] = entriesOf([tree]);
  const isLongForm = first && /^(Ref$|Fn::)/.test(first.key);
  const name = isLongForm ? first.key.replace('Fn::', '') : /^!(\w+)$/.exec(tree.tag ?? '')?.[1];
  const argument = isLongForm ? first.value : tree;
  const text = textAt([argument]);
  if (name === undefined && tree.kind === 'mapping')
    return { ...tree, entries: tree.entries.map((entry) => ({ ...entry, value: evaluate(entry.value, template) })) };
  if ((name === undefined || name === 'Sub') && argument.kind === 'scalar' && !/\$\{|\{\{/.test(text ?? ''))
    return argument;

  const parameter = name === 'Ref' ? text : name === 'Sub' ? /^\$\{(\w+)\}$/.exec(text ?? '')?.[1] : undefined;
  const fallback = parameter === undefined ? undefined : factAt([template], 'Parameters', parameter, 'Default');
  const isLookedUp = textAt([template], 'Parameters', parameter ?? '', 'Type')?.startsWith('AWS::SSM');
  if (fallback?.kind === 'declared' && !isLookedUp) {
    const because = `the default of the parameter ${code(parameter ?? '')}`;
    return { kind: 'scalar', value: assumed(fallback.value, because, fallback.at), at };
  }
  const keys =
    name === 'FindInMap'
      ? itemsOf([argument])
          .slice(0, 3)
          .map((key) => factAt([evaluate(key, template)]))
      : [];
  const mapped = keys.length > 0 ? factAt([template], 'Mappings', ...keys.map((key) => valueOf(key) ?? '')) : undefined;
  if (mapped?.kind !== 'declared')
    return { kind: 'scalar', value: unknownValue('The value is worked out when the stack is deployed.', at), at };
  const guess = keys.find((key) => key?.kind === 'assumed');
  return { kind: 'scalar', value: guess ? assumed(mapped.value, guess.because, mapped.at) : mapped, at };
}
