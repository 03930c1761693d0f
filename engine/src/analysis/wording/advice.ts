import { isExact } from '../../base/bounds';
import { valueOf, type Gap } from '../../base/fact';
import { code, count, numeral, series } from '../../base/text';
import { poolOfLimit, type Limit, type Relief } from '../../model/capacity';
import { defaultPool } from '../../model/environment';
import { nameOfLimit } from '../../rules';
import type { Answer } from '../answers/answer';
import { amount, atOnce, capitalised } from './amounts';
import { cause } from './headline';
import { labelOf } from './limits';
import type { Voice } from './voice';

const maxOfAKind = 3;

/** The sentences that follow the answer: what to change, what the user will see, and what to beware of. */
export function advice(answer: Answer, voice: Voice): string[] {
  const { capacity, faults } = answer;
  if (faults.length > 0) {
    const once = `Once it imports, ${atOnce(answer.peak, answer.instances)}: ${cause(answer, voice)}.`;
    return [...faults.slice(0, maxOfAKind).map(({ message, at }) => withPlace(message, voice(at))), once];
  }
  return [
    ...capacity.reliefs.slice(0, maxOfAKind).map((relief) => reliefSentence(relief, answer)),
    ...waitSentence(answer),
    ...slowStages(answer).slice(0, maxOfAKind),
    ...capacity.caveats.map(({ message, at }) => (at ? withPlace(message, voice(at)) : message)),
    ...releaseSentence(answer),
    ...answer.shown.dag.assumptions
      .slice(0, maxOfAKind)
      .map(({ because, at }) => withPlace(`Assumed in reading the tasks: ${because}.`, voice(at))),
    ...answer.conditions.map(({ reason, at }) => `This DAG may not be made at all. ${withPlace(reason, voice(at))}`),
  ];
}

/** The second figure: as many runs together as the DAG allows. */
export function manyRunsSentence(answer: Answer, voice: Voice): string {
  return `With ${count(answer.capacity.runs, 'run')} active, ${atOnce(answer.peak, answer.instances)}: ${cause(answer, voice)}.`;
}

export function gapSentence({ reason, at, needs }: Gap, voice: Voice): string {
  return withPlace(reason, voice(at)) + (needs ? ` State it in ${code('dagcap.toml')} to settle this.` : '');
}

function withPlace(sentence: string, place: string): string {
  return `${sentence.replace(/\.$/, '')} (${place}).`;
}

function reliefSentence({ raise, gives, thenBinds }: Relief, { shown: { environment }, capacity }: Answer): string {
  const changes = raise.map(({ limit, to }) => {
    if (limit === 'executor') return 'change the executor';
    const name = nameOfLimit(limit, environment);
    if (to !== undefined) return `raise ${name} to ${numeral(to)}`;
    return limit === 'depends_on_past' ? `turn off ${name}` : `raise ${name}`;
  });
  const next = thenBinds.map((limit) => nameOfLimit(limit, environment));
  const then =
    next.length === 0 ? 'all that the graph allows' : `then ${series(next)} ${next.length === 1 ? 'binds' : 'bind'}`;
  const tie = raise.length > 1 ? ` ${raise.length === 2 ? 'Either' : 'Any one'} alone changes nothing.` : '';
  const mayBind = ({ size, unit, demand }: Limit): boolean =>
    size.kind === 'unknown' && unit !== 'runs' && demand.hi > capacity.peak.hi;
  const doubt = isExact(gives) && capacity.limits.some(mayBind) ? ', unless a limit of unknown size is lower' : '';
  return `${capitalised(series(changes))} to let ${amount(gives)} run at once${next.length === 0 ? ',' : ';'} ${then}${doubt}.${tie}`;
}

function waitSentence({ capacity, binding }: Answer): string[] {
  switch (capacity.waitsAs) {
    case undefined:
      return [];
    case 'scheduled':
    case 'queued':
      return [`Waiting tasks show as ${code(capacity.waitsAs)}, and the scheduler's log may say nothing about them.`];
    case 'none':
      return binding.includes('max_active_runs')
        ? [`Waiting tasks have no state: their run is ${code('queued')} or not yet created.`]
        : ['Waiting tasks have no state until the previous run lets them start.'];
  }
}

/** A peak can hide a narrow stage: twenty free tasks peak high, yet the ten that follow crawl through their pool. */
function slowStages({ capacity, binding, shown }: Answer): string[] {
  const isOwn = ({ name, tasks }: Limit): boolean =>
    tasks !== undefined || (poolOfLimit(name) ?? defaultPool) !== defaultPool;
  return (capacity.runs === 1 ? capacity.limits : []).flatMap((limit) => {
    const size = valueOf(limit.size);
    if (size === undefined || binding.includes(limit.name) || !isOwn(limit)) return [];
    if (limit.demand.lo <= size || size >= capacity.peak.lo) return [];
    const label = capitalised(labelOf(limit, shown.environment));
    return [
      `${label} does not set the peak but slows a stage: it allows ${numeral(size)} of the ${amount(limit.demand)} ${limit.unit} wanted.`,
    ];
  });
}

function releaseSentence({ byRelease }: Answer): string[] {
  if (byRelease.length === 0) return [];
  const figures = byRelease.map(({ version, peak }) => `${amount(peak)} on Airflow ${version}`);
  return [`The peak is ${series(figures)}. Set ${code('airflow-version')} in ${code('dagcap.toml')} to choose.`];
}
