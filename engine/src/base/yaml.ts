import { type Document, isCollection, isScalar, parseAllDocuments, visit } from 'yaml';
import { Recent } from './recent';

type Options = Parameters<typeof parseAllDocuments>[1];

/** Each repair parses the text again. */
const maxRepairs = 32;

/**
 * By options and text. Parsing is slow, and a file is read again in each world, by each DAG file that loads it, and
 * after any edit to the configuration. A document takes some 20 bytes for each character.
 */
const parsed = new Recent<readonly Document.Parsed[]>(1_500_000);

/** A quoted string, a comment, a bracket, or a plain scalar. */
const flowToken = /'(?:[^']|'')*'|"(?:[^"\\]|\\[^])*"|(?<=\s)#.*|[[\]{}]|[^\s'"[\]{},:#][^\r\n[\]{},:#]*/g;

/**
 * YAML as Compose, Helm and PyYAML read it. Unlike the standard and our parser, they let a value in quotes or
 * brackets go on in a line that is not indented. Such a value is put on one line, with a space for
 * each character of a line break, which keeps every offset but leaves extra spaces in a quoted string.
 */
export function parseYamlDocuments(text: string, options: Options): readonly Document.Parsed[] {
  const key = JSON.stringify(options ?? {}) + text;
  return parsed.use(key, parsed.peek(key) ?? parseLeniently(text, options), key.length);
}

function parseLeniently(text: string, options: Options): Document.Parsed[] {
  const strict = parseAllDocuments(text, options);
  let [current, documents] = [text, strict];
  for (let repairs = 0; repairs < maxRepairs; repairs++) {
    const faulty = documents.find(({ errors }) => errors.length > 0);
    const start = faulty && startOfBrokenValue(faulty);
    const joined = start === undefined ? current : onOneLine(current, start);
    if (joined === current) break;
    [current, documents] = [joined, parseAllDocuments(joined, options)];
  }
  return documents.some(({ errors }) => errors.length > 0) ? strict : documents;
}

function startOfBrokenValue(document: Document.Parsed): number | undefined {
  const position = document.errors[0]?.pos[0] ?? -1;
  let found: number | undefined;
  visit(document, (_, node) => {
    if (!(isCollection(node) && node.flow) && !(isScalar(node) && node.type?.startsWith('QUOTE'))) return undefined;
    const [start = Infinity] = node.range ?? [];
    if (start >= position) return visit.BREAK;
    found = start;
    return visit.SKIP;
  });
  return found;
}

function onOneLine(text: string, start: number): string {
  const rest = text.slice(start);
  let depth = 0;
  for (const { 0: token, index } of rest.matchAll(flowToken)) {
    if (token === '[' || token === '{') depth++;
    if (token === ']' || token === '}') depth--;
    if (depth > 0) continue;
    const end = index + token.length;
    const value = rest
      .slice(0, end)
      .replace(flowToken, (each) => (each.startsWith('#') ? ' '.repeat(each.length) : each))
      .replace(/\\[^]|[\r\n]/g, (each) => (/[\r\n]$/.test(each) ? ' '.repeat(each.length) : each));
    return text.slice(0, start) + value + rest.slice(end);
  }
  return text;
}
