import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import type { Version } from '../../engine/src/base/version';
import { measuredWorkspaces } from './generate/measured';
import { claimOf, type Claim, type TrialName } from './generate/trials';
import { generatedWorkspace, type Workspace } from './generate/workspaces';
import { releases, runHarness, scratchFolder, seed, sized, startPostgres, writeFiles, type Postgres } from './support';

interface Observation {
  /** The most tasks that ran at once. */
  readonly peak: number;
  /** The most while only the order of finishes was chosen, and starts were left to the scheduler's priorities. */
  readonly steered?: number;
  readonly waits?: string[];
}

type Result = Claim & { readonly seen: Partial<Record<TrialName, Observation>> };

const generatedCount = sized({ slice: 40, all: 200 });
const everyNthMeasured = sized({ slice: 3, all: 1 });

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

async function measure(release: Version, workspaces: Workspace[]): Promise<Result[]> {
  const scratch = scratchFolder();
  const database = await postgres.database(release);
  try {
    const claims = workspaces.map((workspace) => {
      const folder = join(scratch.path, workspace.name);
      writeFiles(folder, workspace.files);
      return claimOf(workspace, release, folder, seed);
    });
    const trials = claims.flatMap((claim) => Object.values(claim.trials));
    const env = { AIRFLOW__CORE__EXECUTOR: 'LocalExecutor', AIRFLOW__LOGGING__LOGGING_LEVEL: 'ERROR' };
    const observations = await runHarness<Observation[]>(release, 'scheduler', trials, { database, env });
    return claims.map((claim) => ({
      ...claim,
      seen: Object.fromEntries(Object.keys(claim.trials).map((name) => [name, observations.shift()])),
    }));
  } finally {
    await database.drop();
    scratch.remove();
  }
}

function reportOf({ workspace, capacity, relieved, trials, seen }: Result): string {
  const { peak, binding, waitsAs } = capacity;
  const said = { runs: workspace.runs, peak, binding, waitsAs, relieved: relieved?.peak };
  const files = [...workspace.files].map(([path, text]) => `#- ${path}\n${text}`);
  return [workspace.name, ...[said, seen, trials].map((part) => JSON.stringify(part)), ...files].join('\n');
}

describe.each(releases)('the scheduler of Airflow %s', (release) => {
  const suites = {
    'measured cases': () => measuredWorkspaces(release).filter((_, index) => index % everyNthMeasured === 0),
    'generated workspaces': () =>
      Array.from({ length: generatedCount }, (_, index) => generatedWorkspace(release, seed, index)),
  };

  describe.each(Object.entries(suites))('on %s', (suite, workspaces) => {
    let results: Result[];
    beforeAll(async () => void (results = await measure(release, workspaces())));
    const expectNone = (isWrong: (result: Result) => boolean) =>
      expect(results.filter(isWrong).map(reportOf).join('\n\n')).toBe('');

    test('never runs more than the peak, however tasks finish', () => {
      expectNone(({ capacity, relieved, seen }) =>
        Object.entries(seen).some(([name, { peak }]) => peak > (name === 'relief' ? relieved! : capacity).peak.hi),
      );
    });

    test('reaches the peak in 95% when only the finishes are steered', () => {
      const reached = results.filter(({ capacity, seen }) => seen.witness!.steered! >= capacity.peak.lo).length;
      const exact = results.filter(({ capacity: { peak } }) => peak.lo === peak.hi).length;
      const relieved = results.filter((result) => result.relieved).length;
      console.log(
        `${release}: ${results.length} ${suite}, ${exact} exact, ${reached} reached, ${relieved} with a relief`,
      );
      expect(reached / results.length).toBeGreaterThanOrEqual(0.95);
      expect(exact / results.length).toBeGreaterThanOrEqual(0.95);
    });

    test('reaches it in the rest when the tasks of the peak start last', () => {
      expectNone(({ capacity, seen }) => seen.witness!.peak < capacity.peak.lo);
    });

    test('leaves the tasks that a limit holds back in the stated state', () => {
      expect(results.some(({ seen }) => seen.strain)).toBe(true);
      expectNone(({ capacity, seen }) => seen.strain !== undefined && !seen.strain.waits!.includes(capacity.waitsAs!));
    });

    test('rises to the stated peak when the limits of a relief are raised', () => {
      expectNone(
        ({ capacity, relieved, seen }) =>
          relieved !== undefined && (relieved.peak.lo <= capacity.peak.hi || seen.relief!.peak < relieved.peak.lo),
      );
    });
  });
});
