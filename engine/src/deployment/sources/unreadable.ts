import { type Span, startOfFile } from '../../base/span';
import type { ConfigProblem } from '../../model/written-setting';
import { pathsOfKind } from '../candidates';
import type { Description } from '../deployment';
import { shortPath, sourcesAt, type Workspace } from '../workspace';

/** A deployment whose file does not parse. Its settings are unknown rather than Airflow's defaults. */
export function unreadable(
  workspace: Workspace,
  kind: Description['kind'],
  file: string,
  error: { readonly message: string; readonly at: Span },
): Description {
  return {
    kind,
    name: shortPath(workspace, file),
    sources: [...new Set([file, error.at.file])],
    pins: [],
    scheduler: {
      variables: [],
      file: [],
      unread: { affects: 'size', reason: 'The file that describes this deployment has a syntax error.', at: error.at },
    },
    hidesConfigFile: true,
    problems: [{ kind: 'invalid', ...error }],
  };
}

/** Windows PowerShell's `>` writes UTF-16, which reads as a NUL after every letter. */
export function isWide(text: string): boolean {
  return text.includes('\0');
}

export const wideFileMessage = 'The file is saved as UTF-16; save it as UTF-8.';

/** Files about Airflow that no reader would recognise, so that they are not passed over in silence. */
export function findWideFiles(workspace: Workspace): ConfigProblem[] {
  const kinds = ['env', 'yaml', 'dockerfile', 'terraform', 'poolExport', 'configList'] as const;
  return sourcesAt(
    workspace,
    kinds.flatMap((kind) => pathsOfKind(workspace, kind)),
  )
    .filter(({ text }) => isWide(text) && /airflow|Executor|"slots"/i.test(text.replaceAll('\0', '')))
    .map(({ file }) => ({ kind: 'invalid', message: wideFileMessage, at: startOfFile(file) }));
}
