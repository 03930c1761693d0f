import { Recent } from '../../base/recent';
import { parsePython, type ParsedModule } from '../../python/syntax';
import type { Host } from '../api';

/** Room for the shared modules of a large project. A tree takes up to 30 bytes for each character. */
const maxKeptCharacters = 3_000_000;

/** Parses files, and keeps the trees that were used last. Those of all files would be half of the memory in use. */
export class SyntaxTrees {
  private readonly kept = new Recent<ParsedModule>(maxKeptCharacters);
  private lastReleased: ParsedModule | undefined;

  constructor(
    private readonly host: Host,
    /** Lends its trees for the files that are the same here. */
    private readonly parent?: SyntaxTrees,
  ) {}

  of(file: string, text: string): ParsedModule {
    const { grammars, isCancelled } = this.host;
    const tree =
      this.find(file, text) ?? this.parent?.find(file, text) ?? parsePython(grammars.python, file, text, isCancelled);
    return this.kept.use(file, tree, text.length);
  }

  isKept(file: string): boolean {
    return this.kept.peek(file) !== undefined;
  }

  /** For a tree that no other file is likely to want. It lasts until the next is released. */
  release(file: string): void {
    this.lastReleased = this.kept.peek(file);
    this.kept.delete(file);
  }

  private find(file: string, text: string): ParsedModule | undefined {
    return [this.kept.peek(file), this.lastReleased].find((tree) => tree?.file === file && tree.text === text);
  }
}
