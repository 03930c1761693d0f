// The arguments and flags that every analysing command takes, and the projects that they open.
import path from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { DateTime } from 'luxon';
import {
  code,
  type Files,
  findProjectRoot,
  isWithin,
  loadGrammars,
  type Location,
  printable,
  type Project,
  UsageError,
} from '../../../engine/src/analysis';
import { diskFiles } from '../files';
import { grammarBytes } from '../installation';
import { relativePath, toEnginePath, upwardsFrom } from '../paths';
import { Projects, type Scope } from '../projects';
import { withProgress } from './terminal';

export interface SessionFlags {
  readonly environment?: string;
  readonly airflowVersion?: string;
  readonly now?: number;
  readonly set?: readonly string[];
}

export interface Session {
  readonly scopes: readonly Scope[];
  readonly files: Files;
  /** What paths in JSON are relative to: the project's root, or the folder that holds several projects. */
  readonly root: string;
}

const startedAt = Date.now();
let grammars: ReturnType<typeof loadGrammars> | undefined;

/** Adds the shared flags after the command's own. The first format is the default. */
export function withSessionFlags(command: Command, formats: readonly string[]): Command {
  return command
    .addOption(new Option('--format <format>', 'how to print the result').choices(formats).default(formats[0]))
    .option('--environment <name>', 'the deployment to use, when the project describes several')
    .option('--airflow-version <version>', 'analyse for this Airflow release')
    .option('--now <time>', 'count catch-up runs as of this ISO time (UTC unless it has an offset)', parseTime)
    .option('--set <name=value>', 'what if: core.parallelism=16, pool:api=5, workers=3, max_active_tasks=8', collect);
}

export async function openSession(
  entries: readonly string[],
  flags: SessionFlags,
  files = diskFiles,
): Promise<Session> {
  const projects = await projectsFor(flags, files);
  const roots = entries.map((entry) => findProjectRoot(files, entry));
  const root = [...upwardsFrom(roots[0] ?? '/')].find((folder) => roots.every((each) => isWithin(folder, each)));
  return { scopes: projects.scopes(entries), files, root: root ?? '/' };
}

export async function openProjectOf(entry: string, flags: SessionFlags): Promise<Project> {
  return (await projectsFor(flags, diskFiles)).of(entry, entry);
}

async function projectsFor(flags: SessionFlags, files: Files): Promise<Projects> {
  grammars ??= loadGrammars(grammarBytes());
  return new Projects({ files, grammars: await grammars }, () => ({
    now: flags.now ?? startedAt,
    environment: flags.environment,
    airflowVersion: flags.airflowVersion,
    overrides: flags.set,
    allowsOutsideRoots: true,
  }));
}

/** Analyses the DAG files one by one, which lets a terminal show progress. */
export function prepare({ scopes }: Session): void {
  const steps = scopes.flatMap(({ project, dagFiles }) => dagFiles.map((file) => () => project.prepare(file)));
  withProgress('Reading DAG files:', steps);
}

/** The project that has this DAG; failing that the first, which will refuse the id. */
export function scopeHolding(session: Session, dagId: string): Scope {
  const holds = ({ project, paths, owns }: Scope): boolean =>
    project.overview(paths).dags.some(({ id, at }) => id === dagId && owns(at.file));
  prepare(session);
  const holders = session.scopes.length > 1 ? session.scopes.filter(holds) : [];
  return onlyScope({ ...session, scopes: holders.length > 0 ? holders : session.scopes.slice(0, 1) });
}

/** For a question that has no answer across projects, as they share no limit. */
export function onlyScope(session: Session): Scope {
  const [only, another] = session.scopes;
  const roots = session.scopes.map(({ project }) => code(shownPath(project.root) || '.'));
  if (!only || another)
    throw new UsageError(`There are several projects here: ${roots.join(', ')}. Give the path of one.`);
  prepare(session);
  return only;
}

/** The paths that the user typed, as engine paths; the current folder when there are none. */
export function entriesOf(typed: readonly string[]): string[] {
  return (typed.length > 0 ? typed : ['.']).map(entryOf);
}

export function entryOf(typed: string): string {
  const entry = toEnginePath(path.resolve(typed));
  if (!diskFiles.kindOf(entry)) throw new UsageError(`There is no file or folder at ${code(typed)}.`);
  return entry;
}

export function currentFolder(): string {
  return toEnginePath(process.cwd());
}

/** Relative to the current folder, so that a terminal can open it. */
export function shownPath(file: string): string {
  return printable(relativePath(currentFolder(), file));
}

export function shownLine({ file, line }: Location): string {
  return `${shownPath(file)}:${line}`;
}

export function jsonPlace(at: Location | undefined, root: string): { file: string | null; line: number | null } {
  return at ? { file: relativePath(root, at.file), line: at.line } : { file: null, line: null };
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1 up.');
  return Number(text);
}

export function parseSeconds(text: string): number {
  if (!/^\d{1,8}(\.\d+)?$/.test(text) || Number(text) === 0)
    throw new InvalidArgumentError('It must be a number of seconds above 0.');
  return Number(text);
}

function parseTime(text: string): number {
  const time = DateTime.fromISO(text, { zone: 'utc' });
  if (!time.isValid) throw new InvalidArgumentError('It must be an ISO time, such as 2025-06-01T12:00:00Z.');
  return time.toMillis();
}

export function collect(value: string, earlier: readonly string[] = []): readonly string[] {
  return [...earlier, value];
}
