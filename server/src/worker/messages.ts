// What the language server and its worker thread say to each other. Paths are the engine's.
import { isToolsOwn, isWithin } from '../../../engine/src/analysis';
import type { Settings } from '../protocol';
import type { Workspace } from './workspace';

export interface Setup {
  readonly folders: readonly { readonly path: string; readonly settings: Settings }[];
  /** For a file outside every folder. */
  readonly settings: Settings;
  readonly isTrusted: boolean;
  /** Whether the client reports changes on disk below `folders`. */
  readonly watchesFolders: boolean;
}

/** Whether the client's word of a change to this path is passed on. Any other path that was read is polled. */
export function isReported({ watchesFolders, folders }: Setup, file: string): boolean {
  return watchesFolders && folders.some(({ path }) => isWithin(path, file) && !isToolsOwn(file.slice(path.length)));
}

/** Updates are applied in order, are never cancelled, and get no reply. */
export type Update =
  | { readonly kind: 'setup'; readonly setup: Setup }
  /** No `text`: the editor closed the file. */
  | { readonly kind: 'buffer'; readonly file: string; readonly text?: string }
  | { readonly kind: 'disk'; readonly paths: readonly string[] };

export type Queries = Omit<Workspace, 'apply'>;

export interface Query {
  readonly kind: 'query';
  readonly id: number;
  readonly method: keyof Queries;
  readonly args: readonly unknown[];
}

export type Reply =
  | { readonly kind: 'answer'; readonly value: unknown }
  | { readonly kind: 'cancelled' }
  | { readonly kind: 'failed'; readonly stack: string };

export interface WorkerData {
  /** Shared memory that holds the id of a query to abandon: a busy thread cannot hear a message. */
  readonly abandoned: Int32Array;
}
