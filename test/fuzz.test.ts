// A slice of what `npm run test:robustness` does at length.
import { test } from 'vitest';
import { corpus, fuzzMutants, fuzzPrefixes } from './robustness/fuzzer';

const everyNth = (step: number) => corpus.filter((_, index) => index % step === 0);

test('mutated files get answers, and the same ones as in a cold run', () => {
  for (const [seed, root] of everyNth(6).entries()) fuzzMutants(root, seed, 15);
});

test('every prefix of a file gets answers', () => {
  for (const [seed, root] of everyNth(40).entries()) fuzzPrefixes(root, seed);
});
