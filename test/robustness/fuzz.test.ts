import { afterAll, test } from 'vitest';
import { corpus, fuzzMutants, fuzzPrefixes } from './fuzzer';

const firstSeed = Number(process.env.DAGCAP_SEED ?? 0) * corpus.length;
const mutantsOfEach = Math.ceil(Number(process.env.DAGCAP_MUTANTS ?? 20_000) / corpus.length);
const projects = corpus.map((root, index) => [root, firstSeed + index] as const);
const passed = { mutants: 0, prefixes: 0 };

test.each(projects)('mutants of %s', (root, seed) => {
  fuzzMutants(root, seed, mutantsOfEach);
  passed.mutants += mutantsOfEach;
});

test.each(projects)('prefixes in %s', (root, seed) => {
  passed.prefixes += fuzzPrefixes(root, seed);
});

afterAll(() => console.log(`${passed.mutants} mutants and ${passed.prefixes} prefixes passed.`));
