import { isExact } from '../../base/bounds';
import { placeOf, type Fact } from '../../base/fact';
import { readText } from '../../base/files';
import { startOfLine } from '../../base/lines';
import { contains, type Span } from '../../base/span';
import { code, count, numeral, series } from '../../base/text';
import { deploymentsFor, describeSetting, type Deployment } from '../../deployment';
import type { Limit } from '../../model/capacity';
import type { Environment, Pool } from '../../model/environment';
import type { WrittenSetting } from '../../model/written-setting';
import type { DeployedDag } from '../../rules/deployed-dag';
import { originOf } from '../wording/limits';
import type { Voice } from '../wording/voice';
import type { Workspace } from '../workspace/workspace';
import { paragraphs } from './markdown';
import { demandTable, poolDeclaredAt, shownDags } from './pools';

const maxNamedDags = 5;

/** The hover on a setting, a worker count or a pool, in any kind of configuration file. */
export function configHover(
  workspace: Workspace,
  cursor: Span,
  voice: Voice,
): { at: Span; markdown: string } | undefined {
  const { environments } = workspace;
  const active = environments.active(cursor.file);
  const key = keyAround(readText(workspace.sources.files, cursor.file) ?? '', cursor);
  // A file of another environment is explained in that one, as if it were selected.
  const others = deploymentsFor(environments.config(), cursor.file).filter(({ sources }) =>
    sources.includes(cursor.file),
  );
  for (const deployment of [active, ...others]) {
    const [environment] = environments.of(deployment);
    if (!environment) continue;
    const hoverAt = (at: Span): ReturnType<typeof hoverIn> =>
      hoverIn(environment, at, () => dagsUnder(workspace, deployment, environment), voice);
    const direct = hoverAt(cursor);
    const ofValue = direct || !key ? undefined : hoverAt(key.value);
    const hover = direct ?? (key && ofValue && { ...ofValue, at: key.at });
    if (!hover) continue;
    const selected = deployment === active ? '' : ' (not the selected one)';
    const footer = `Environment ${code(environment.name)}${selected}, Airflow ${environment.version}.`;
    return { at: hover.at, markdown: paragraphs(hover.markdown, footer) };
  }
  return undefined;
}

/** A key such as `replicas` stands for the value after it. */
function keyAround(text: string, cursor: Span): { at: Span; value: Span } | undefined {
  const from = startOfLine(text, cursor.start);
  const [lead, indent = '', name = ''] = /^([ \t]*)(\w+)[ \t]*[:=][ \t]*["']?/.exec(text.slice(from, from + 200)) ?? [];
  const at = { ...cursor, start: from + indent.length, end: from + indent.length + name.length };
  if (lead === undefined || cursor.file.endsWith('.py') || !contains(at, cursor)) return undefined;
  return { at, value: { ...cursor, start: from + lead.length, end: from + lead.length } };
}

function hoverIn(
  environment: Environment,
  cursor: Span,
  dags: () => DeployedDag[],
  voice: Voice,
): { at: Span; markdown: string } | undefined {
  for (const setting of environment.written) {
    const at = [setting.nameAt, setting.valueAt, ...originsOf(setting, environment)].find((span) =>
      contains(span, cursor),
    );
    const markdown = at && settingHover(setting, environment, dags, voice);
    if (markdown) return { at, markdown };
  }
  const declared = poolDeclaredAt(environment.pools.values(), cursor);
  if (declared) return { at: declared.at, markdown: poolHover(declared.pool, dags(), voice) };

  const counts = environment.workers.flatMap((workers) => [workers.count, workers.concurrency]);
  const at = [...counts, environment.schedulers].flatMap(writtenAt).find((span) => contains(span, cursor));
  if (!at) return undefined;
  return writtenAt(environment.schedulers).includes(at)
    ? {
        at,
        markdown: paragraphs(
          '**Schedulers.** `parallelism` counts for each one, so they multiply it.',
          whomItBinds(dags(), ({ name }) => name === 'parallelism'),
        ),
      }
    : {
        at,
        markdown: paragraphs(
          '**Workers.** Their number times their concurrency caps the tasks of the queues that they serve.',
          whomItBinds(dags(), isWorkers),
        ),
      };
}

function settingHover(
  setting: WrittenSetting,
  environment: Environment,
  dags: () => DeployedDag[],
  voice: Voice,
): string | undefined {
  const meaning = setting.name === undefined ? undefined : describeSetting(setting.name, environment.version)?.meaning;
  if (setting.name === undefined || meaning === undefined) return undefined;
  const title = `**${code(setting.name)}**${setting.value === undefined ? '' : ` = ${code(setting.value)}`}`;
  const { status } = setting;
  switch (status.kind) {
    case 'overridden':
      return paragraphs(`${title} is overridden (${voice(status.by)}): ${status.reason}.`, meaning);
    case 'inert':
      return paragraphs(`${title} has no effect: ${status.reason}.`, meaning);
    case 'invalid':
      return paragraphs(`${title} is refused by Airflow: ${status.reason}.`, meaning);
    case 'dead':
    case 'unknown':
      return paragraphs(`${code(setting.spelling)} is not read by this release.`, `${code(setting.name)}: ${meaning}`);
    case 'in-force': {
      const isSetHere = (fact: Fact<unknown>): boolean =>
        writtenAt(fact).some((span) => contains(setting.valueAt, span) || contains(span, setting.valueAt));
      const setsWorkers = environment.workers.some(({ concurrency }) => isSetHere(concurrency));
      const { parallelism, maxActiveTasksPerDag, maxActiveRunsPerDag } = environment.settings;
      const isLimit =
        setsWorkers ||
        [
          parallelism,
          maxActiveTasksPerDag,
          maxActiveRunsPerDag,
          ...[...environment.pools.values()].map(({ size }) => size),
        ].some(isSetHere);
      const binds = isLimit
        ? whomItBinds(dags(), (limit) => isSetHere(limit.size) || (setsWorkers && isWorkers(limit)))
        : undefined;
      return paragraphs(`${title} is in force.`, meaning, binds);
    }
  }
}

function poolHover({ name, size }: Pool, dags: readonly DeployedDag[], voice: Voice): string {
  const slots =
    size.kind === 'unknown' ? 'an unknown size' : size.value === Infinity ? 'no limit' : count(size.value, 'slot');
  return paragraphs(
    `**Pool ${code(name)}** has ${slots} (${originOf(size, voice)}), shared by all DAGs.`,
    demandTable(name, dags) || 'No task is known to use it.',
  );
}

function whomItBinds(dags: readonly DeployedDag[], isIt: (limit: Limit) => boolean): string {
  const bindsWith = (deployed: DeployedDag, runs: number): boolean => {
    const { limits, binding } = deployed.capacity(runs);
    return limits.some((limit) => binding.includes(limit.name) && isIt(limit));
  };
  const named = (some: readonly DeployedDag[], describe: (deployed: DeployedDag) => string): string =>
    series([
      ...some.slice(0, maxNamedDags).map(describe),
      ...(some.length > maxNamedDags ? [`${numeral(some.length - maxNamedDags)} more`] : []),
    ]);

  const alone = dags.filter((deployed) => bindsWith(deployed, 1));
  const overlapping = dags.filter(
    (deployed) => !bindsWith(deployed, 1) && bindsWith(deployed, (deployed.maxActiveRuns ?? 0) + 1),
  );
  const withPeak = (deployed: DeployedDag): string => {
    const { peak } = deployed.capacity(1);
    return code(deployed.dag.id) + (isExact(peak) ? ` at ${numeral(peak.lo)}` : '');
  };
  return [
    alone.length > 0 ? `It binds ${named(alone, withPeak)}.` : 'It binds no DAG that runs alone.',
    overlapping.length > 0
      ? `When runs pile up it ${alone.length > 0 ? 'also ' : ''}binds ${named(overlapping, ({ dag }) => code(dag.id))}.`
      : '',
  ]
    .join(' ')
    .trim();
}

function dagsUnder(
  { dagFiles, environments }: Workspace,
  deployment: Deployment,
  environment: Environment,
): DeployedDag[] {
  const governed = dagFiles
    .all()
    .filter(({ file }) => deploymentsFor(environments.config(), file).includes(deployment));
  return shownDags(governed).map((deployed) =>
    deployed.environment === environment ? deployed : deployed.replacedBy(deployed.dag, environment),
  );
}

/** Where a limit's value is written, when a variable brings it to the setting. */
function originsOf({ valueAt }: WrittenSetting, { settings, workers }: Environment): Span[] {
  const { parallelism, maxActiveTasksPerDag, maxActiveRunsPerDag } = settings;
  return [parallelism, maxActiveTasksPerDag, maxActiveRunsPerDag, ...workers.map(({ concurrency }) => concurrency)]
    .map(writtenAt)
    .filter((places) => places.some((place) => contains(valueAt, place)))
    .flat();
}

function writtenAt(fact: Fact<unknown>): Span[] {
  const at = fact.kind === 'unknown' ? undefined : placeOf(fact);
  return at ? [at, ...(fact.kind === 'declared' ? fact.via : [])] : [];
}

function isWorkers({ name }: Limit): boolean {
  return name === 'workers';
}
