import { URI } from 'vscode-uri';
import { toEnginePath, toNativePath } from './paths';

export function uriOf(file: string): string {
  return URI.file(toNativePath(file)).toString();
}

/** Undefined for what is no file on this machine, such as an untitled buffer or a side of a diff. */
export function fileOf(uri: string): string | undefined {
  const parsed = URI.parse(uri);
  return parsed.scheme === 'file' ? toEnginePath(parsed.fsPath).replace(/(?<=.)\/$/, '') : undefined;
}
