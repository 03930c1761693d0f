import type { Files } from '../base/files';
import type { Dag } from '../model/dag';
import type { Environment } from '../model/environment';
import type { ParsedModule } from '../python/syntax';

/** What a fix may know of the project. */
export interface Codebase {
  readonly root: string;
  readonly files: Files;
  /** Absent for a file that is not Python. */
  module(file: string): ParsedModule | undefined;
  /** Every DAG that takes something from `file`, once for each way in which it can be read. */
  dagsBuiltWith(file: string): readonly Dag[];
  environmentOf(dag: Dag): Environment;
}
