import fc from 'fast-check';

/** Seeded choices for the program generators. Set `SEED` to explore other programs. */
export class Choices {
  private readonly numbers = fc.sample(fc.noBias(fc.nat()), { seed: Number(process.env.SEED ?? 1), numRuns: 100_003 });
  private used = 0;

  /** From 0 up to but not including `limit`. */
  below(limit: number): number {
    // Each lap through the numbers is shifted, so that it gives other choices.
    const lap = Math.floor(this.used / this.numbers.length);
    return (this.numbers[this.used++ % this.numbers.length] + this.numbers[lap]) % limit;
  }

  pick<T>(options: readonly T[]): T {
    return options[this.below(options.length)];
  }
}

/** For each symbol, its alternatives. The first of them must lead to an end. */
export type Grammar = Readonly<Record<string, readonly string[]>>;

/**
 * Replaces each `<symbol>` by one of its alternatives, indenting what spans several lines.
 * Once `depth` is used up it takes the first.
 */
export function expand(grammar: Grammar, choices: Choices, template: string, depth: number): string {
  const expandLine = (line: string) =>
    line.replace(/<([a-z]+)>/gi, (_, symbol: string) => {
      const options = grammar[symbol];
      const isTerminal = options.every((option) => !/<[a-z]+>/i.test(option));
      const text = expand(grammar, choices, depth > 0 || isTerminal ? choices.pick(options) : options[0], depth - 1);
      return text.replaceAll('\n', `\n${/^ */.exec(line)![0]}`);
    });
  return template.split('\n').map(expandLine).join('\n');
}

/** Alternatives that are written one on each line, or separated by ` ¦ `. `⏎` stands for a line break. */
export function alternatives(text: string): string[] {
  return text
    .trim()
    .split(/\s*\n\s*| ¦ /)
    .map((option) => option.replaceAll('⏎', '\n'));
}
