import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: { include: ['test/robustness/*.test.ts'], testTimeout: 600_000, hookTimeout: 120_000 },
});
