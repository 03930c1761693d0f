import type { Span } from '../../base/span';
import type { Description } from '../deployment';
import { shortPath, type Workspace } from '../workspace';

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
