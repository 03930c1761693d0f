import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { programOf } from './install';
import { run } from './processes';
import { scratchFolder } from './scratch';

export interface RunOptions {
  /** `AIRFLOW_HOME` and the working folder; an empty one if left out. Airflow writes into it. */
  readonly home?: string;
  readonly database?: { readonly url: string };
  /** Beats everything else; `undefined` unsets a variable. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

/** Runs `harness/SCRIPT.py INPUT.json OUTPUT.json`. Files carry the data because Airflow logs to both outputs. */
export async function runHarness<T>(release: string, script: string, input: unknown, options: RunOptions = {}) {
  const exchange = scratchFolder();
  try {
    const [inputFile, outputFile] = [join(exchange.path, 'input.json'), join(exchange.path, 'output.json')];
    writeFileSync(inputFile, JSON.stringify(input));
    const scriptFile = fileURLToPath(new URL(`../harness/${script}.py`, import.meta.url));
    await runIn(release, 'python', [scriptFile, inputFile, outputFile], options);
    return JSON.parse(readFileSync(outputFile, 'utf8')) as T;
  } finally {
    exchange.remove();
  }
}

/** Runs the release's `airflow` command and gives its standard output. */
export function runAirflow(release: string, args: string[], options: RunOptions = {}): Promise<string> {
  return runIn(release, 'airflow', args, options);
}

/** All that an Airflow process sees: none of the developer's own Airflow settings. */
export async function airflowEnv(release: string, { home, database, env }: RunOptions): Promise<NodeJS.ProcessEnv> {
  return {
    PATH: [dirname(await programOf(release, 'python')), process.env.PATH].join(delimiter),
    HOME: home,
    LANG: 'C.UTF-8',
    AIRFLOW_HOME: home,
    AIRFLOW__CORE__LOAD_EXAMPLES: 'False',
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: database?.url,
    AIRFLOW__USAGE_DATA_COLLECTION__ENABLED: 'False',
    ...env,
  };
}

async function runIn(release: string, program: string, args: string[], options: RunOptions): Promise<string> {
  const emptyHome = scratchFolder();
  try {
    const home = options.home ?? emptyHome.path;
    const env = await airflowEnv(release, { ...options, home });
    return await run(await programOf(release, program), args, { cwd: home, env });
  } finally {
    emptyHome.remove();
  }
}
