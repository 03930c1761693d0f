import type { Host, Options } from '../api';
import { Choices } from './choices';
import { DagFiles } from './dag-files';
import { Environments } from './environments';
import { Sources } from './sources';

/** The cached state of one project, each part resting on those before it. */
export interface Workspace {
  readonly choices: Choices;
  readonly sources: Sources;
  readonly environments: Environments;
  readonly dagFiles: DagFiles;
}

export function openWorkspace(host: Host, options: Options): Workspace {
  const choices = new Choices(options);
  const sources = new Sources(host, choices);
  const environments = new Environments(sources, choices);
  return { choices, sources, environments, dagFiles: new DagFiles(sources, environments, choices) };
}
