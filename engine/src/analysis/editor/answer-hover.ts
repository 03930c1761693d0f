import { isExact } from '../../base/bounds';
import { code, count } from '../../base/text';
import type { Limit } from '../../model/capacity';
import type { DeployedDag } from '../../rules/deployed-dag';
import { answerFor, binds, type Answer } from '../answers/answer';
import { deploy } from '../answers/deploy';
import type { AnalysedDag } from '../answers/readings';
import { advice, gapSentence, manyRunsSentence } from '../wording/advice';
import { amount, atOnce, capitalised } from '../wording/amounts';
import { bindingLimits, headline } from '../wording/headline';
import { labelOf, originOf, scopeOf, sizeOf } from '../wording/limits';
import type { Voice } from '../wording/voice';
import { bullets, paragraphs, table } from './markdown';

const maxRows = 10;
const maxGaps = 4;

/** What a hover asks: how many of a DAG's tasks, or of some of them, run at once in so many runs. */
export interface Question {
  readonly dag: AnalysedDag;
  readonly runs: number;
  readonly taskIds?: ReadonlySet<string>;
  /** What the argument under the cursor does. It follows the answer. */
  readonly explanation?: string;
}

/** The answer first, then what binds and what comes next, then every limit, then whatever was unread. */
export function answerHover({ dag, runs, taskIds, explanation }: Question, voice: Voice): string {
  const ask = (count: number): Answer =>
    answerFor(dag, (deployed) => (taskIds ? alone(deployed, taskIds) : deployed).capacity(count));
  const answer = ask(runs);
  const { maxActiveRuns = 1 } = answer.shown;
  const together =
    runs === 1 && maxActiveRuns > 1 && answer.faults.length === 0
      ? manyRunsSentence(ask(maxActiveRuns), voice)
      : undefined;
  return paragraphs(
    opening(answer, taskIds, voice),
    explanation,
    [verdict(answer, voice), ...advice(answer, voice)].join(' ').trim(),
    limitsTable(answer, voice),
    together,
    bullets(
      answer.gaps.map((gap) => gapSentence(gap, voice)),
      maxGaps,
    ),
  );
}

/** The DAG as if only these tasks took slots: the others still decide what can overlap. */
function alone({ dag, environment }: DeployedDag, taskIds: ReadonlySet<string>): DeployedDag {
  const tasks = dag.tasks.map((task) => (taskIds.has(task.id) ? task : { ...task, takesSlot: false }));
  // Unread code can add tasks, but not copies of these.
  const gaps = dag.gaps.map((gap) => (gap.affects === 'tasks' ? { ...gap, modelled: true } : gap));
  return deploy({ ...dag, tasks, gaps }, environment);
}

function opening(answer: Answer, taskIds: ReadonlySet<string> | undefined, voice: Voice): string {
  if (answer.faults.length > 0) return `**${headline(answer, voice)}.**`;
  const { runs } = answer.capacity;
  const where = `in ${runs === 1 ? 'one run' : count(runs, 'run')} of ${code(answer.shown.dag.id)}`;
  const [only, another] = taskIds ?? [];
  if (
    only !== undefined &&
    answer.instances.hi === 0 &&
    answer.shown.dag.tasks.some(({ id, takesSlot }) => id === only && !takesSlot)
  ) {
    return `**${another === undefined ? `${code(only)} takes` : 'These tasks take'} no slot**: the scheduler marks an \`EmptyOperator\` done by itself.`;
  }
  const subject = only === undefined ? '' : another === undefined ? `${code(only)}: ` : 'These tasks: ';
  const figure = atOnce(answer.peak, answer.instances);
  return `**${subject === '' ? capitalised(figure) : subject + figure}** ${where}.`;
}

function verdict(answer: Answer, voice: Voice): string {
  const { binding, faults, peak, instances } = answer;
  if (faults.length > 0) return '';
  if (binding.length > 0)
    return `${capitalised(bindingLimits(answer, voice))} ${binding.length === 1 ? 'binds' : 'bind'}.`;
  if (!isExact(peak) || peak.hi === 0) return '';
  return peak.hi < instances.lo ? 'No limit binds: the graph lets no more run together.' : 'No limit binds.';
}

function limitsTable(answer: Answer, voice: Voice): string {
  const isBinding = (limit: Limit): boolean => binds(limit, answer);
  const limits = answer.capacity.limits.toSorted((a, b) => Number(isBinding(b)) - Number(isBinding(a)));
  const rows = limits.slice(0, maxRows).map((limit) => {
    const label = labelOf(limit, answer.shown.environment);
    return [
      isBinding(limit) ? `**${label}** binds` : label,
      sizeOf(limit),
      amount(limit.demand),
      scopeOf(limit),
      originOf(limit.size, voice),
    ];
  });
  const more = limits.length > maxRows ? [[`and ${limits.length - maxRows} more`, '', '', '', '']] : [];
  return table(['Limit', 'Size:', 'Wanted:', 'Scope', 'From'], [...rows, ...more]);
}
