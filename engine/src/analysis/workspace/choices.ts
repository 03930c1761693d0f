import { isDeepStrictEqual } from 'node:util';
import type { Version } from '../../base/version';
import { code } from '../../base/text';
import { parseOverride, type Override } from '../../deployment';
import { parseVersion } from '../../facts/releases';
import { UsageError, type Options } from '../api';
import { Cells } from '../cache/cell';

/** The user's options. Each is tracked by itself, so that a new time of day redoes only what read the clock. */
export class Choices {
  private readonly cells = new Cells<unknown>((name) => this.options[name as keyof Options], isDeepStrictEqual);

  constructor(private options: Options) {}

  get<Name extends keyof Options>(name: Name): Options[Name] {
    return this.cells.get(name) as Options[Name];
  }

  /** The options as they stand, without depending on any. */
  peek(): Options {
    return this.options;
  }

  set(options: Options): void {
    this.options = options;
    // Nearly every file rests on some option, and an editor sets them all on each keystroke.
    for (const name of this.cells.keys())
      if (!isDeepStrictEqual(this.cells.peek(name), options[name as keyof Options])) this.cells.invalidate(name);
  }

  version(): Version | undefined {
    const written = this.get('airflowVersion');
    const version = written === undefined ? undefined : parseVersion(written);
    if (written === undefined || (version && !version.startsWith('0.'))) return version;
    throw new UsageError(`${code(written)} is not an Airflow version, such as \`2.10.5\` or \`3.1\`.`);
  }

  overrides(): Override[] {
    return (this.get('overrides') ?? []).map((text) => {
      const override = parseOverride(text);
      if ('error' in override) throw new UsageError(override.error);
      return override;
    });
  }
}
