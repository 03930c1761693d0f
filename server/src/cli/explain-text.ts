import {
  amount,
  code,
  count,
  type DagExplanation,
  type EnvironmentSummary,
  type Explanation,
  type GapReport,
  type LimitReport,
  printable,
} from '../../../engine/src/analysis';
import { shownLine } from './places';
import { bulleted, colours, indented, paragraphs, table, wrapped } from './terminal';

/** More DAGs than this get a line each, since their tables would scroll the first ones out of sight. */
const maxDagsInFull = 5;

export function explanationText({ environment, dags, unread }: Explanation, isFull: boolean): string[] {
  const isCompact = !isFull && dags.length > maxDagsInFull;
  const environments = new Map(dags.map((dag) => [environmentTitle(dag.environment), dag.environment]));
  const sections = [...environments].flatMap(([title, summary]) => {
    const own = dags.filter((dag) => environmentTitle(dag.environment) === title);
    return [environmentText(summary), ...(isCompact ? [overview(own)] : own.map(dagText))];
  });
  return paragraphs([
    ...(dags.length > 0 ? sections : [environmentText(environment), ['No DAGs found.']]),
    gapsText('Files that may hold more DAGs', unread, 0),
    isCompact ? [`${count(dags.length, 'DAG')}. ${code('--dag ID')} explains one, ${code('--full')} all of them.`] : [],
  ]);
}

export function environmentText(environment: EnvironmentSummary): string[] {
  return [environmentTitle(environment), ...environment.notes.flatMap((note) => wrapped(note, 0)).map(colours.dim)];
}

export function peakText({ min, max }: DagExplanation['peak']): string {
  return amount({ lo: min, hi: max ?? Infinity });
}

function environmentTitle({ name, airflow }: EnvironmentSummary): string {
  return printable(`Environment: ${name}, Airflow ${airflow}`);
}

function dagText(dag: DagExplanation): string[] {
  const body = paragraphs([
    wrapped(printable(dag.headline), 2).map(colours.bold),
    limitsTable(dag.limits),
    bulleted(dag.advice, 2),
    gapsText('Not known', dag.gaps, 2),
  ]);
  return [`${colours.bold(colours.cyan(printable(dag.id)))}  ${colours.dim(shownLine(dag.at))}`, ...indented(body)];
}

function limitsTable(limits: readonly LimitReport[]): string[] {
  if (limits.length === 0) return [];
  const rows = limits.map(({ label, size, demand, scope, origin, binds }) => {
    // A column needs no quotes to set a name apart.
    const cells = [label.replace(/`([^`]+)`/g, '$1'), size, demand, scope, origin].map(printable);
    return binds ? [...cells, '< binds'].map(colours.yellow) : cells;
  });
  return table(['Limit', 'Size', 'Demand', 'Scope', 'From', ''], rows);
}

function overview(dags: readonly DagExplanation[]): string[] {
  const rows = dags.map((dag) => {
    const binding = printable(dag.binding.join(', '));
    return [
      printable(dag.id),
      String(dag.tasks.length),
      peakText(dag.peak),
      dag.binding.includes('graph') ? binding : colours.yellow(binding),
      colours.dim(shownLine(dag.at)),
    ];
  });
  return table(['DAG', 'Tasks', 'At once', 'Bound by', 'File'], rows);
}

function gapsText(heading: string, gaps: readonly GapReport[], margin: number): string[] {
  if (gaps.length === 0) return [];
  const sentences = new Set(gaps.map(({ at, reason }) => `${shownLine(at)}: ${reason}`));
  return [`${heading}:`, ...bulleted([...sentences], margin)];
}
