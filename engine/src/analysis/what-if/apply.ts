import { turnDials } from '../../fixes';
import { choose, codebaseOf, proverFor, toAction } from '../actions';
import { answerFor } from '../answers/answer';
import { isStale } from '../answers/readings';
import type { Project } from '../api';
import { theDag } from '../lookup';
import type { ViewRequest } from '../views/api';
import type { Workspace } from '../workspace/workspace';
import { controlsOf, turnsOf } from './controls';

export function applyTurns(workspace: Workspace, request: ViewRequest): ReturnType<Project['apply']> {
  const analysed = theDag(workspace, request);
  if (isStale(analysed.source, workspace.sources))
    return { refusal: 'The code has a syntax error. Nothing is edited until it parses.' };
  const answer = answerFor(analysed, (deployed) => deployed.capacity(request.runs));
  const turns = turnsOf(controlsOf(answer), request.turns);
  if (turns.length === 0) return { refusal: 'Every value is already as it is written.' };

  const proposal = turnDials(
    codebaseOf(workspace),
    answer.shown.dag,
    turns.map(({ dial, to }) => ({ dial, to })),
  );
  if ('fixed' in proposal) {
    const label = turns.find(({ dial }) => dial === proposal.fixed.dial)?.label ?? '';
    return {
      refusal: `No file of this project sets ${label} in a way that can be edited. Change it in the deployment.`,
    };
  }
  const proved = choose(proverFor(workspace), proposal);
  if (proved) return toAction(workspace, proved);
  return { refusal: 'No edit was found that gives these values and causes no error. Try one change at a time.' };
}
