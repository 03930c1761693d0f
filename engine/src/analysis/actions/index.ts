/**
 * Chooses the edits for a place and proves each by analysing the project as it would be afterwards.
 * It never knows how an edit is written: `fixes/` proposes them.
 */
export { actionsAt, toAction } from './actions-at';
export { choose } from './choose';
export { codebaseOf } from './codebase';
export { proverFor } from './prover';
export { fixAll } from './fix-all';
export { applyTextEdits } from './text-edits';
