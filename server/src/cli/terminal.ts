import { fstatSync, writeFileSync } from 'node:fs';
import { isatty } from 'node:tty';
import picocolors from 'picocolors';
import { type PlanProgressListener, type Severity, UsageError } from '../../../engine/src/features';
import { describeErrorCause } from '../files';
import type { JsonOutputs } from './json-outputs';

export const exitCodes = { clean: 0, findings: 1, couldNotRun: 2 } as const;

/** picocolors' own test would also colour a pipe in CI or on Windows, and a pipe may feed a program. */
function wantsColour({ NO_COLOR, FORCE_COLOR, TERM }: NodeJS.ProcessEnv): boolean {
  if (NO_COLOR) return false;
  return FORCE_COLOR ? FORCE_COLOR !== '0' : isatty(1) && TERM !== 'dumb';
}

export const colours = picocolors.createColors(wantsColour(process.env));

export const severityColours: Readonly<Record<Severity, (text: string) => string>> = {
  error: colours.red,
  warning: colours.yellow,
  info: colours.blue,
  hint: colours.cyan,
};

/** Writes results to stdout. Nothing calls `process.exit`, so a slow pipe still receives all of them. */
export function printLines(lines: readonly string[]): void {
  printVerbatim(lines.map(escapeCiCommands));
}

/** For a format that escapes the user's text in a way of its own. */
export function printVerbatim(lines: readonly string[]): void {
  if (lines.length === 0) return;
  const text = `${lines.join('\n')}\n`;
  if (!fstatSync(process.stdout.fd).isFile()) {
    process.stdout.write(text);
    return;
  }
  try {
    // Node's stdout stream ignores a partial write to a file, so a full disk would silently truncate the output.
    writeFileSync(process.stdout.fd, text);
  } catch (error) {
    throw outputWriteError(error);
  }
}

export function outputWriteError(error: unknown): UsageError {
  return new UsageError(`The output could not be written: ${describeErrorCause(error)}.`);
}

/**
 * GitHub Actions obeys a line that starts with `::`, and it and Azure Pipelines obey `##[…]` and `##vso[…]` anywhere.
 * One character is spelt as an escape, which JSON reads back unchanged.
 */
export function escapeCiCommands(text: string): string {
  return text.replace(/^([^\S\n]*)::/gm, '$1\\u003a:').replace(/##(?=\w*\[)/g, '#\\u0023');
}

export function printJson(value: JsonOutputs[keyof JsonOutputs]): void {
  printLines([JSON.stringify(value, null, 2)]);
}

/** For messages that are not results, such as summaries and errors. */
export function printToStderr(message: string): void {
  process.stderr.write(`${escapeCiCommands(message)}\n`);
}

/** On a terminal, replaces the line of progress. */
export function showProgressLine(text: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text}`);
}

/** Work that ends sooner than this needs no progress line. */
const progressDelayMilliseconds = 500;
const redrawMilliseconds = 100;

/** Runs the steps, and on a terminal counts them. */
export function runStepsWithProgress(label: string, steps: readonly (() => void)[]): void {
  withProgressLine((show) => {
    for (const [index, step] of steps.entries()) {
      show(`${label} ${index} of ${steps.length}`);
      step();
    }
  });
}

export function withSearchProgress<T>(search: (onProgress: PlanProgressListener) => T): T {
  return withProgressLine((show) => search(({ step, simulations }) => show(`${step}: simulation ${simulations + 1}`)));
}

/** On a terminal, `show` writes to one line that is wiped at the end. */
export function withProgressLine<T>(work: (show: (text: string) => void) => T): T {
  const firstDraw = Date.now() + progressDelayMilliseconds;
  let nextDraw = firstDraw;
  try {
    return work((text) => {
      if (Date.now() < nextDraw) return;
      showProgressLine(text);
      nextDraw = Date.now() + redrawMilliseconds;
    });
  } finally {
    if (nextDraw > firstDraw) showProgressLine('');
  }
}
