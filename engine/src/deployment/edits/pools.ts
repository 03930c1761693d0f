import { type Files, readText } from '../../base/files';
import type { Edit, Span } from '../../base/span';
import { defaultPool, type Environment, type Homes } from '../../model/environment';
import { indentAt, lineEnding } from '../../base/lines';
import { leadOf, linesBefore, quoted } from './lines';
import { editProjectFile } from './project-file';
import { editSetting } from './setting';
import { editValue } from './value';

/** Rewrites a pool's size where it is written. `undefined` when it is written nowhere that can be edited. */
export function editPoolSize(environment: Environment, files: Files, name: string, slots: number): Edit[] | undefined {
  const pool = environment.pools.get(name);
  const size = slots === Infinity ? -1 : slots;
  if (pool?.nameAt) return editValue(files, pool.size, size);
  return name === defaultPool ? editSetting(environment, files, 'core.default_pool_task_slot_count', size) : undefined;
}

/** Adds a pool beside the environment's other pools, or else to `dagcap.toml`. Empty when neither can be edited. */
export function declarePool(environment: Environment, files: Files, root: string, name: string, slots: number): Edit[] {
  const home = environment.homes?.pools;
  const text = home && readText(files, home.at.file);
  const size = slots === Infinity ? -1 : slots;
  const edit = home && text !== undefined ? addition(home, text, name, size) : undefined;
  return edit ? [edit] : editProjectFile(files, root, { kind: 'pool', name }, size);
}

function addition(
  { form, at }: NonNullable<Homes['pools']>,
  text: string,
  name: string,
  slots: number,
): Edit | undefined {
  switch (form) {
    case 'export':
      return addToJson(text, at, `${quoted(name)}: `, [`"slots": ${slots}`]);
    case 'export-list':
      return addToJson(text, at, '', [`"name": ${quoted(name)}`, `"slots": ${slots}`]);
    case 'astro':
      return addToList(text, at, [`pool_name: ${quoted(name)}`, `pool_slot: ${slots}`, 'pool_description: ""']);
    case 'chart':
      return addToList(text, at, [`name: ${quoted(name)}`, `description: ""`, `slots: ${slots}`]);
    case 'command':
      return addCommand(text, at, name, slots);
  }
}

/** After the last entry, laid out as it is. Every release's `pools import` takes an entry with just these keys. */
function addToJson(text: string, last: Span, key: string, fields: readonly string[]): Edit {
  const all = [...fields, '"description": ""'];
  const indent = indentAt(text, last.start);
  const lineEnd = lineEnding(text);
  const inner = /[\r\n]([ \t]*)\S/.exec(text.slice(last.start, last.end))?.[1];
  const body =
    inner === undefined
      ? `{ ${all.join(', ')} }`
      : `{${all.map((field) => lineEnd + inner + field).join(',')}${lineEnd}${indent}}`;
  const separator = /[\r\n]/.test(text.trim()) ? lineEnd + indent : ' ';
  return { at: { ...last, start: last.end }, text: `,${separator}${key}${body}` };
}

function addToList(text: string, first: Span, fields: readonly string[]): Edit | undefined {
  const lead = leadOf(text, first.start);
  if (!/^ *- +$/.test(lead)) return undefined;
  return linesBefore(
    text,
    first,
    fields.map((field, index) => (index === 0 ? lead : ' '.repeat(lead.length)) + field),
  );
}

/** `start` runs from the first word of another `pools set` to its pool's name. */
function addCommand(text: string, start: Span, name: string, slots: number): Edit | undefined {
  const lead = leadOf(text, start.start);
  const isChained = /[\\&|]$/.test(text.slice(0, start.start).trimEnd());
  const words = text.slice(start.start, start.end).replace(/["']$/, '');
  const isInsideQuotes = words.split(/["']/).length % 2 === 0;
  if (lead.trim() !== '' || isChained || isInsideQuotes || !/^\w[\w.-]*$/.test(name)) return undefined;
  return linesBefore(text, start, [`${lead}${words}${name} ${slots} ""`]);
}
