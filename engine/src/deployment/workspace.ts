import { relative } from 'node:path/posix';
import { type Files, isWithin } from '../base/files';
import type { Grammars } from '../base/grammars';

/** What a reader may look at. */
export interface Workspace {
  readonly root: string;
  readonly files: Files;
  /** Every file of the project. */
  readonly paths: readonly string[];
  readonly grammars: Grammars;
}

export interface Source {
  readonly file: string;
  readonly text: string;
}

/** A path in a configuration file never makes us read outside the project. */
export function sourceAt({ root, files }: Pick<Workspace, 'root' | 'files'>, file: string): Source | undefined {
  const content = isWithin(root, file) ? files.read(file) : undefined;
  return content?.kind === 'text' ? { file, text: content.text } : undefined;
}

export function sourcesAt(workspace: Workspace, paths: readonly string[]): Source[] {
  return paths.flatMap((path) => sourceAt(workspace, path) ?? []);
}

export function shortPath({ root }: Pick<Workspace, 'root'>, path: string): string {
  return relative(root, path);
}
