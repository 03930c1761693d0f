type Random = (bound: number) => number;

const pick = <T>(random: Random, items: readonly T[]) => items[random(items.length)];

/** Values of every type, which reach code that expected another. */
const values =
  `None True 0 -1 1.5 1e999 2**53 "" "{" "%s" "__proto__" b"x" [] {} () [[]] [None] {"a":1} {1} ... object() object
  len lambda:0 range(3) iter([]) unbound __import__("os").environ["X"] __import__("datetime").timedelta(0) dag task self`.split(
    /\s+/,
  );

const pieces = [
  ...`( ) [ ] { } , : . = * ** >> << | @ \\ " ' """ f" # $ \${ % - & ! ; := -> if else for in not await yield return del *a <<: .expand() .partial() .output`.split(
    ' ',
  ),
  ...['\n', '\r', '\r\n', '\t', '    ', '\0', '\uFEFF', '\ud800', 'é', '😀', '\u2028'],
];

const token = /"[^"\n]*"|'[^'\n]*'|\w+/g;

function replaceOne(random: Random, text: string, pattern: RegExp, replacement: (old: string) => string) {
  const match = pick(random, [...text.matchAll(pattern)]);
  return match ? text.slice(0, match.index) + replacement(match[0]) + text.slice(match.index + match[0].length) : text;
}

const line = /^.*\S.*\n/gm;
const writtenValue = /(?<=[=(,:[] ?)(?:"[^"\n]*"|'[^'\n]*'|[\w.]+)(?=[,)\]\n])/g;

/** Most keep the syntax whole, since a file with a syntax error never reaches the interpreter. */
const mutations: ((random: Random, text: string, donor: string) => string)[] = [
  (random, text) => replaceOne(random, text, writtenValue, () => pick(random, values)),
  (random, text) => replaceOne(random, text, writtenValue, () => pick(random, values)),
  (random, text) =>
    replaceOne(random, text, writtenValue, (old) =>
      pick(random, [`[${old}]`, `${old} if unbound else None`, `${old}()`, `${old}[0]`, `${old} * 2`]),
    ),
  (random, text) => replaceOne(random, text, token, () => pick(random, text.match(token) ?? [''])),
  (random, text, donor) => replaceOne(random, text, token, () => pick(random, donor.match(token) ?? [''])),
  (random, text) => replaceOne(random, text, line, (old) => pick(random, ['', old + old])),
  (random, text, donor) =>
    replaceOne(
      random,
      text,
      line,
      (old) => old + old.slice(0, old.search(/\S/)) + pick(random, donor.match(line) ?? ['']).trimStart(),
    ),
  (random, text) => replaceOne(random, text, /\W/g, (old) => pick(random, ['', old]) + pick(random, ['', ...pieces])),
];

/** `text` with one to three changes, some of them taken from `donor`. */
export function mutate(random: Random, text: string, donor: string) {
  for (let left = 1 + random(3); left > 0; left--) text = pick(random, mutations)(random, text, donor);
  return text;
}
