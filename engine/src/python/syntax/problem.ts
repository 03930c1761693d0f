/** Ends the reading of a file. `parsePython` turns it into the module's error. */
export class ParseProblem extends Error {
  constructor(
    message: string,
    readonly range: Range,
    readonly kind: 'syntax' | 'limit' = 'syntax',
  ) {
    super(message);
  }
}

/** Offsets into the file that is being read. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

export function invalidSyntax(range: Range): ParseProblem {
  return new ParseProblem('Invalid syntax.', range);
}
