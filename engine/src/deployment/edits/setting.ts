import { type Files, readText } from '../../base/files';
import type { Edit, Span } from '../../base/span';
import { keyOf, nameIn, sectionOf } from '../../facts/settings';
import { usedIn } from '../../facts/settings-used';
import type { Environment, Homes } from '../../model/environment';
import { isKind } from '../candidates';
import { parseIni } from '../formats/ini';
import { entriesOf, type Tree } from '../formats/tree';
import { parseYaml } from '../formats/yaml';
import { spell } from '../notation';
import { indentAt, lineEnding } from '../../base/lines';
import { leadOf, linesAfter, linesBefore, paragraphAtEnd } from './lines';
import { editValue, isPlain, pythonText, type SettingValue } from './value';

/**
 * Rewrites the line that sets `name` (`section.key`, under any of its names), or adds one where the environment
 * keeps its settings. `undefined` when no edit is sure to be right.
 */
export function editSetting(
  environment: Environment,
  files: Files,
  name: string,
  value: SettingValue,
): Edit[] | undefined {
  const { version, homes } = environment;
  const ownName = nameIn(name, version);
  if (ownName === undefined || !isPlain(String(value))) return undefined;
  const current = homes?.values.get(usedIn(version).get(ownName) ?? '');
  if (current) return editValue(files, current, value);
  const text = homes?.settings && readText(files, homes.settings.at.file);
  const edit =
    homes?.settings && text !== undefined ? addition(homes.settings, text, ownName, pythonText(value)) : undefined;
  return edit && [edit];
}

function addition(home: NonNullable<Homes['settings']>, text: string, name: string, value: string): Edit | undefined {
  const { form, at, within } = home;
  switch (form) {
    case 'section':
      return addToConfigFile(at.file, text, name, value);
    case 'variable':
      return addVariable(text, at, spell(name, 'variable'), value);
    case 'dot':
    case 'hyphen':
      if (isKind('yaml', at.file)) return addVariable(text, at, name, value);
      return addToTerraform(text, at, `"${spell(name, form)}" = "${value}"`, within);
    case 'chart-config':
      return addToYaml(text, at, ['config', sectionOf(name), keyOf(name)], value);
    case 'chart-variables':
      return addToYaml(text, at, ['config', spell(name, 'variable')], value);
  }
}

function addToConfigFile(file: string, text: string, name: string, value: string): Edit {
  const { sections, options } = parseIni({ file, text });
  const line = `${keyOf(name)} = ${value}`;
  const last = options.findLast(({ section, swallowedBy }) => section === sectionOf(name) && !swallowedBy);
  if (last) return linesAfter(text, last.valueAt, [indentAt(text, last.keyAt.start) + line]);
  const header = sections.find((section) => section.name === sectionOf(name));
  return header ? linesAfter(text, header.at, [line]) : paragraphAtEnd(file, text, [`[${sectionOf(name)}]`, line]);
}

/** In the manner of the variable at `sibling`. */
function addVariable(text: string, sibling: Span, name: string, value: string): Edit | undefined {
  const lead = leadOf(text, sibling.start).replace(/["']$/, '');
  if (!/^\s*(-|export|ENV)?\s*$/i.test(lead)) return undefined;
  const isBare = lead.trim() === '';
  // A bare line of a Dockerfile continues the instruction above it.
  const ending = isBare && isKind('dockerfile', sibling.file) ? ' \\' : '';
  const assignment = isBare && isKind('yaml', sibling.file) ? `${name}: "${value}"` : `${name}=${value}${ending}`;
  return linesBefore(text, sibling, [lead + assignment]);
}

function addToTerraform(text: string, sibling: Span, entry: string, within: string | undefined): Edit | undefined {
  if (sibling.file.endsWith('.json')) return undefined;
  const start = sibling.start - (text[sibling.start - 1] === '"' ? 1 : 0);
  const lead = leadOf(text, start);
  if (lead.trim() !== '') return within ? undefined : { at: { ...sibling, start, end: start }, text: `${entry}, ` };
  const lines = within ? [`${within} = {`, `  ${entry}`, '}'] : [entry];
  return linesBefore(
    text,
    sibling,
    lines.map((line) => lead + line),
  );
}

/** Adds the keys of `path` that are missing below the mapping at `home`. */
function addToYaml(text: string, home: Span, path: readonly string[], value: string): Edit | undefined {
  const { tree } = parseYaml({ file: home.file, text });
  const block = (indent: string, keys: readonly string[]): string[] =>
    keys.map((key, depth) => `${indent}${'  '.repeat(depth)}${key}:${depth === keys.length - 1 ? ` "${value}"` : ''}`);
  let mapping = tree && mappingAt(tree, home, 4);
  for (const [depth, key] of path.entries()) {
    const [first] = entriesOf(mapping ? [mapping] : []);
    if (!mapping || !first || text[mapping.at.start] === '{') return undefined;
    const entry = entriesOf([mapping]).find((each) => each.key === key);
    if (!entry) return linesBefore(text, first.keyAt, block(indentAt(text, first.keyAt.start), path.slice(depth)));
    const { keyAt, value: inner } = entry;
    const isEmpty = inner.kind === 'nothing' || (inner.kind === 'mapping' && inner.entries.length === 0);
    if (isEmpty && depth + 1 < path.length) {
      const lines = block(`${indentAt(text, keyAt.start)}  `, path.slice(depth + 1));
      const start = text.indexOf(':', keyAt.end) + 1;
      const at = { ...keyAt, start, end: inner.at.end > inner.at.start ? inner.at.end : start };
      return { at, text: lines.map((line) => lineEnding(text) + line).join('') };
    }
    mapping = inner;
  }
  return undefined;
}

function mappingAt(tree: Tree, at: Span, maxDepth: number): Tree | undefined {
  if (tree.kind === 'mapping' && tree.at.start === at.start) return tree;
  const inner = entriesOf([tree]).find(({ value }) => value.at.start <= at.start && at.start < value.at.end);
  return inner && maxDepth > 0 ? mappingAt(inner.value, at, maxDepth - 1) : undefined;
}
