import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { exceedsPeak, measure, missesPeak, reportOf, type Result } from './generate/measure';
import { measuredWorkspaces } from './generate/measured';
import { generatedWorkspace } from './generate/workspaces';
import { releases, seed, sized, startPostgres, type Postgres } from './support';

const generatedCount = sized({ slice: 40, all: 200 });
const everyNthMeasured = sized({ slice: 3, all: 1 });
/** In a small sample, one tie that the database settles the other way moves the share by several points. */
const leastReached = sized({ slice: 0.85, all: 0.95 });

let postgres: Postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

describe.each(releases)('the scheduler of Airflow %s', (release) => {
  const suites = {
    'measured cases': () => measuredWorkspaces(release).filter((_, index) => index % everyNthMeasured === 0),
    'generated workspaces': () =>
      Array.from({ length: generatedCount }, (_, index) => generatedWorkspace(release, seed, index)),
  };

  describe.each(Object.entries(suites))('on %s', (suite, workspaces) => {
    let results: Result[];
    beforeAll(async () => void (results = await measure(postgres, release, workspaces())));
    const expectNone = (isWrong: (result: Result) => boolean) =>
      expect(results.filter(isWrong).map(reportOf).join('\n\n')).toBe('');

    test('never runs more than the peak, however tasks finish', () => {
      expectNone(exceedsPeak);
    });

    test('nearly always reaches the peak when only the finishes are steered', () => {
      const reached = results.filter(({ capacity, seen }) => seen.witness!.steered! >= capacity.peak.lo).length;
      const exact = results.filter(({ capacity: { peak } }) => peak.lo === peak.hi).length;
      const relieved = results.filter((result) => result.relieved).length;
      console.log(
        `${release}: ${results.length} ${suite}, ${exact} exact, ${reached} reached, ${relieved} with a relief`,
      );
      expect(reached / results.length).toBeGreaterThanOrEqual(leastReached);
      expect(exact / results.length).toBeGreaterThanOrEqual(0.95);
    });

    test('reaches it in the rest once the priority order is overridden', () => {
      expectNone(missesPeak);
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
