import { defineConfig } from 'vitest/config';

const minutes = 60_000;

export default defineConfig({
  test: {
    include: ['test/airflow/**/*.test.ts'],
    // A first run installs each release inside the test that needs it.
    testTimeout: 60 * minutes,
    hookTimeout: 60 * minutes,
    fileParallelism: false,
    reporters: ['verbose'],
  },
});
