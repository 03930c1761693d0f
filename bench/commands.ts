import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { today } from './builds';
import { emptyFolder } from './scratch';
import { secondsNow } from './table';

export interface Command {
  readonly argv: readonly string[];
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
  /** A linter exits with 1 for findings and for a crash alike, so its output has to show that it got to the end. */
  readonly prints?: RegExp;
  /** Runs before the clock starts. */
  readonly prepare?: () => void;
}

export interface Outcome {
  readonly seconds: number;
  /** For dagcap only. */
  readonly megabytes: number;
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

export interface DagcapOptions {
  readonly build?: string;
  /** The folder of the disk cache. Without one, each run gets an empty folder. */
  readonly cache?: string;
}

/** Results must not depend on the day on which the benchmark runs. */
export const fixedClock = ['--now', '2026-06-15T12:00:00Z'];

/** With this variable set, as behind a company's proxy, Node reads a file of certificates before it runs any program. */
const nodeEnvironment = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

export function dagcap(folder: string, args: readonly string[], { build = today, cache }: DagcapOptions = {}): Command {
  return {
    argv: [process.execPath, '--require', path.resolve('bench/peak-memory.cjs'), build, ...args],
    cwd: folder,
    get env() {
      return { ...nodeEnvironment, DAGCAP_NO_CACHE: undefined, DAGCAP_CACHE_DIR: cache ?? emptyFolder() };
    },
  };
}

export const check = (folder: string, options?: DagcapOptions, flags: readonly string[] = []): Command =>
  Object.assign(dagcap(folder, ['check', ...flags], options), { prints: /Checked [1-9]|Would fix [1-9]/ });

export const floor = (folder: string): Command => ({
  argv: [process.execPath, path.resolve('bench/floor.cjs'), folder],
  env: nodeEnvironment,
});

/** The best of several runs of each, taken in turns so that a busy moment hits all alike. */
export async function race<K extends string>(commands: Record<K, Command>, rounds: number) {
  const best = {} as Record<K, Outcome>;
  for (let round = 0; round < rounds; round++) {
    for (const [name, command] of Object.entries<Command>(commands)) {
      const outcome = await run(command);
      const hasEnded = command.prints?.test(outcome.stdout + outcome.stderr) ?? outcome.status === 0;
      if (!hasEnded) throw new Error(`${command.argv.join(' ')} failed: ${outcome.stderr.slice(-2000)}`);
      if (outcome.seconds < (best[name]?.seconds ?? Infinity)) best[name] = outcome;
    }
  }
  return best;
}

export function start({ argv: [program, ...args], cwd = emptyFolder(), env }: Command, timeoutSeconds = 0) {
  return spawn(program, args, {
    cwd,
    env,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    timeout: timeoutSeconds * 1000,
    killSignal: 'SIGKILL',
  });
}

/** The status is null if the time ran out. */
export async function run(command: Command, timeoutSeconds?: number): Promise<Outcome> {
  command.prepare?.();
  const started = secondsNow();
  const child = start(command, timeoutSeconds);
  child.stdin.end();
  const [[status], stdout, stderr, peak] = await Promise.all([
    once(child, 'exit'),
    ...child.stdio.slice(1).map(textOf),
  ]);
  return { seconds: secondsNow() - started, megabytes: Number(peak) / 1024, status, stdout, stderr };
}
