import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/python/*.test.ts'],
    testTimeout: 300_000,
    // The first run may have to compile tree-sitter's native binding.
    hookTimeout: 600_000,
  },
});
