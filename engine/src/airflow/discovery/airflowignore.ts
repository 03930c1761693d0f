import { join, relative } from 'node:path/posix';
import ignore from 'ignore';
import { valueOf } from '../../base/fact';
import { readText } from '../../base/files';
import { holds } from '../../facts/behaviour';
import { compileRegex, maxPatternLength } from '../../python';
import { foldersAbove } from './folders';
import type { DagFileQuery } from './index';

interface IgnoreFile {
  readonly folder: string;
  readonly patterns: readonly string[];
}

/** Airflow's `find_path_from_directory`, for one file: it is left out when it or a folder on the way is ignored. */
export function isIgnored({ file, files, environment }: DagFileQuery, dagsFolder: string): boolean {
  const folders = foldersAbove(file, dagsFolder).reverse();
  const usesGlobs = valueOf(environment.settings.dagIgnoreFileSyntax) !== 'regexp';
  const inForce: IgnoreFile[] = [];
  return folders.some((folder, index) => {
    const patterns = patternsIn(readText(files, join(folder, '.airflowignore')) ?? '');
    if (patterns.length > 0) inForce.push({ folder, patterns });
    const entry = folders[index + 1] ?? file;
    return usesGlobs
      ? matchesGlobs(inForce, entry === file ? entry : `${entry}/`)
      : matchesRegexps(inForce, relative(dagsFolder, entry), holds('ignoreFileUsesRe2', environment.version));
  });
}

function patternsIn(text: string): string[] {
  return text
    .split(/\r\n?|\n/)
    .map((line) => (line.includes('#') ? line.slice(0, line.indexOf('#')).trimEnd() : line))
    .filter((pattern) => pattern !== '' && pattern.length <= maxPatternLength);
}

/** Git's rules: the last pattern that matches decides. */
function matchesGlobs(inForce: readonly IgnoreFile[], path: string): boolean {
  return inForce.reduce((isMatched, { folder, patterns }) => {
    // Airflow strips the white space around a pattern, which Git does not.
    const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(
      patterns.map((pattern) => pattern.trim()),
    );
    const { ignored, unignored } = rules.test(path.slice(join(folder, '/').length));
    return ignored || (isMatched && !unignored);
  }, false);
}

/** Airflow skips a pattern that is invalid, as one that looks around is to RE2. */
function matchesRegexps(inForce: readonly IgnoreFile[], path: string, usesRe2: boolean): boolean {
  return inForce.some(({ patterns }) =>
    patterns.some((pattern) => {
      const regex = compileRegex(pattern);
      if (!regex || (regex.backtracks && (usesRe2 || regex.costOf(path) === undefined))) return false;
      return regex.find(path, 'anywhere') !== undefined;
    }),
  );
}
