import type { Rule } from './rule';

/** It has no check of its own: only `analysis/` sees the comments and which findings they hid. */
export const unusedSuppression: Rule = {
  id: 'unused-suppression',
  severity: 'hint',
  summary: 'A `# dagcap: ignore[...]` comment hides nothing.',
};
