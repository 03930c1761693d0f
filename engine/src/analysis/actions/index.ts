/**
 * Chooses the edits for a place and proves each by analysing the project as it would be afterwards.
 * It never knows how an edit is written: `fixes/` proposes them.
 */
export { actionsAt } from './actions-at';
export { fixAll } from './fix-all';
export { applyTextEdits } from './text-edits';
