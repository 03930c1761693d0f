import { join, relative } from 'node:path/posix';
import ignore, { type Ignore } from 'ignore';
import { valueOf } from '../../base/fact';
import type { FileContent } from '../../base/files';
import { holds } from '../../facts/behaviour';
import { compileRegex, maxPatternLength, type Regex } from '../../python';
import { foldersAbove } from './folders';
import type { DagFileQuery } from './index';

interface IgnoreFile {
  readonly folder: string;
  readonly patterns: Patterns;
}

/** Each is tried on every folder and file below. */
const maxPatterns = 2000;

/** The patterns of one ignore file, compiled once for all the files that they are tried on. */
class Patterns {
  private static readonly known = new WeakMap<FileContent, Patterns>();
  private compiledGlobs?: Ignore;
  private compiledRegexps?: readonly Regex[];

  static in(content: FileContent): Patterns | undefined {
    if (content.kind !== 'text') return undefined;
    const patterns = Patterns.known.get(content) ?? new Patterns(patternsIn(content.text));
    Patterns.known.set(content, patterns);
    return patterns;
  }

  private constructor(private readonly written: readonly string[]) {}

  /** Airflow strips the white space around a pattern, which Git does not. */
  get globs(): Ignore {
    const options = { ignorecase: false, allowRelativePaths: true };
    return (this.compiledGlobs ??= ignore(options).add(this.written.map((pattern) => pattern.trim())));
  }

  get regexps(): readonly Regex[] {
    return (this.compiledRegexps ??= this.written.flatMap((pattern) => compileRegex(pattern) ?? []));
  }
}

/** Airflow's `find_path_from_directory`, for one file: it is left out when it or a folder on the way is ignored. */
export function isIgnored({ file, files, environment }: DagFileQuery, dagsFolder: string): boolean {
  const folders = foldersAbove(file, dagsFolder).reverse();
  const usesGlobs = valueOf(environment.settings.dagIgnoreFileSyntax) !== 'regexp';
  const inForce: IgnoreFile[] = [];
  return folders.some((folder, index) => {
    const patterns = Patterns.in(files.read(join(folder, '.airflowignore')));
    if (patterns) inForce.push({ folder, patterns });
    const entry = folders[index + 1] ?? file;
    return usesGlobs
      ? matchesGlobs(inForce, entry === file ? entry : `${entry}/`)
      : matchesRegexps(inForce, relative(dagsFolder, entry), holds('ignoreFileUsesRe2', environment.version));
  });
}

function patternsIn(text: string): string[] {
  return text
    .split(/[\r\n]+/, 10 * maxPatterns)
    .map((line) => (line.includes('#') ? line.slice(0, line.indexOf('#')).trimEnd() : line))
    .filter((pattern) => pattern !== '' && pattern.length <= maxPatternLength)
    .slice(0, maxPatterns);
}

/** Git's rules: the last pattern that matches decides. */
function matchesGlobs(inForce: readonly IgnoreFile[], path: string): boolean {
  return inForce.reduce((isMatched, { folder, patterns }) => {
    const { ignored, unignored } = patterns.globs.test(path.slice(join(folder, '/').length));
    return ignored || (isMatched && !unignored);
  }, false);
}

/** Airflow skips a pattern that is invalid, as one that looks around is to RE2. */
function matchesRegexps(inForce: readonly IgnoreFile[], path: string, usesRe2: boolean): boolean {
  return inForce.some(({ patterns }) =>
    patterns.regexps.some((regex) => {
      if (regex.backtracks && (usesRe2 || regex.costOf(path) === undefined)) return false;
      return regex.find(path, 'anywhere') !== undefined;
    }),
  );
}
