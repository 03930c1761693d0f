export function lines(count: number, line: (index: number) => string, separator = '\n') {
  const text = Array.from({ length: count }, (_, index) => line(index)).join(separator);
  return separator === '\n' ? `${text}\n` : text;
}

/** Whole numbers below the bound that is asked for, the same for each seed. */
export function randomFrom(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (bound: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

const everyByte = Array.from({ length: 256 }, (_, byte) => String.fromCharCode(byte));

export function noise(count: number, pieces: ArrayLike<string> = everyByte) {
  const random = randomFrom(count);
  return Array.from({ length: count }, () => pieces[random(pieces.length)]).join('');
}
