import { valueOf } from '../../base/fact';
import { sourceAt, type ProjectFiles } from '../workspace';
import { expand, type Lookup } from './expand';
import { type Command, commandsOf, withInnerScripts, type Word } from './shell';
import type { Written } from './text';
import type { Layers, Scalar, Tree } from './tree';
import { parseYaml } from './yaml';

/** A YAML string with the offsets that it has in its file, also when it runs over several lines. */
export function inPlace(workspace: ProjectFiles, { value, at }: Scalar): Written {
  const text = valueOf(value) ?? '';
  const raw = sourceAt(workspace, at.file)?.text.slice(at.start, at.end) ?? '';
  if (!raw.includes('\n') || raw.includes('\\"')) return { text, at };
  const body = raw.replace(/^[|>][^\r\n]*/, (header) => ' '.repeat(header.length));
  return { text: raw.startsWith('|') ? body : body.replace(/[\r\n]/g, ' '), at };
}

/** YAML that is written inside a string, as a chart's templates and Argo CD's values are. */
export function embedded(workspace: ProjectFiles, [tree]: Layers): Layers {
  if (tree?.kind !== 'scalar') return tree ? [tree] : [];
  const { text, at } = inPlace(workspace, tree);
  const inner = parseYaml({ file: at.file, text }, at.start).tree;
  return inner ? [inner] : [];
}

/** The commands of a container, from parts such as its entry point and its arguments: strings or lists of words. */
export function commandsOfParts(workspace: ProjectFiles, parts: readonly Tree[], lookup: Lookup): Command[] {
  const [only] = parts;
  if (only?.kind === 'scalar' && parts.length === 1) return commandsOf(inPlace(workspace, only), lookup);
  const wordsOf = (part: Tree): readonly Word[] => {
    if (part.kind === 'scalar') return commandsOf(inPlace(workspace, part), lookup).flat();
    const items = part.kind === 'list' ? part.items.filter((item) => item.kind === 'scalar') : [];
    return items.map((item) => inPlace(workspace, item)).map((word) => ({ ...word, value: expand(word, lookup) }));
  };
  return withInnerScripts(parts.flatMap(wordsOf), lookup).filter((words) => words.length > 0);
}
