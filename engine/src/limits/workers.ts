import { groupBy, sum } from '../base/collections';
import { assumed, mapFact, placeOf, valueOf, type Fact } from '../base/fact';
import { count, numeral, printable, series } from '../base/text';
import type { Workers } from '../model/environment';
import type { NodeId, Rating } from './problem';
import { capOf, oneEach, type Encoded, type Reading } from './reading';

/** Tasks that the same sets of workers can take. Bit `i` of `servers` stands for set `i`. */
interface Route {
  readonly servers: bigint;
  readonly nodes: readonly NodeId[];
}

/** Past this many overlapping unions of routes, the rest are not looked at one by one. */
const maxUnions = 256;

/**
 * Tasks fit on the workers when no group of queues asks for more than the workers that serve any of them have
 * (Hall's theorem). So there is a cap for each union of overlapping routes, and a limit is shown for each route.
 */
export function workerLimits(reading: Reading, workers: readonly Workers[], nodes: readonly NodeId[]): Encoded[] {
  const routes = routesOf(reading, workers, nodes);
  const membersOf = (servers: bigint): Workers[] => workers.filter((_, index) => servers & (1n << BigInt(index)));
  const confinedTo = (servers: bigint): NodeId[] =>
    servers === 0n
      ? routes.flatMap((route) => (route.servers === 0n ? route.nodes : []))
      : routes.flatMap((route) => (route.servers !== 0n && (route.servers | servers) === servers ? route.nodes : []));
  const sizeOf = (servers: bigint): number => sum(membersOf(servers).map((set) => slotsOf(reading, set)));

  const unions = overlappingUnions(routes.map(({ servers }) => servers));
  return routes.map((route, index) => {
    const costs = oneEach(confinedTo(route.servers));
    const rating: Rating = {
      name: 'workers',
      unit: 'tasks',
      per: 'all',
      source: 'configuration',
      waitsAs: 'queued',
      asks: [costs],
      ...describe(membersOf(route.servers), queuesOf(reading, route), routes.length > 1),
    };
    const caps = [capOf(rating, sizeOf(route.servers), costs)];
    if (index > 0) return { rating, caps };
    for (const union of unions) caps.push(capOf(rating, sizeOf(union), oneEach(confinedTo(union))));
    if (unions.length >= maxUnions) {
      const smallest = Math.min(...routes.map(({ servers }) => sizeOf(servers) || Infinity));
      caps.push(capOf(rating, reading.side.pick(smallest, Infinity), oneEach(nodes)));
    }
    return { rating, caps };
  });
}

function routesOf({ tasks, side }: Reading, workers: readonly Workers[], nodes: readonly NodeId[]): Route[] {
  const maskOf = (serves: (set: Workers) => boolean): bigint =>
    workers.reduce((mask, set, index) => (serves(set) ? mask | (1n << BigInt(index)) : mask), 0n);
  const serversOf = (queue: string | undefined): bigint[] => {
    const sure = maskOf(({ queues }) => queue !== undefined && valueOf(queues)?.includes(queue) === true);
    const possible = sure | maskOf(({ queues }) => queue === undefined || queues.kind === 'unknown');
    if (sure !== 0n || possible === 0n) return [side.pick(sure, possible)];
    // Some set takes the queue, and it may be any one of them.
    const singles = workers.map((set) => maskOf((other) => other === set)).filter((mask) => mask & possible);
    return singles.length === 1 ? singles : side.pick(singles, [possible]);
  };
  const byQueue = groupBy(nodes, (node) => valueOf(tasks.get(node)?.queue));
  const routes = [...byQueue].flatMap(([queue, queued]) => serversOf(queue).map((servers) => ({ servers, queued })));
  return [...groupBy(routes, ({ servers }) => servers)].map(([servers, alike]) => ({
    servers,
    nodes: alike.flatMap(({ queued }) => queued),
  }));
}

/** The unions that are not routes themselves. */
function overlappingUnions(routes: readonly bigint[]): bigint[] {
  const reached = new Set(routes);
  for (const union of reached) {
    if (reached.size >= routes.length + maxUnions) break;
    for (const route of routes) if (union & route) reached.add(union | route);
  }
  return [...reached].slice(routes.length);
}

function slotsOf({ side }: Reading, { count: workers, concurrency }: Workers): number {
  const [number, each] = [side.size(workers), side.size(concurrency)];
  return number === 0 || each === 0 ? 0 : number * each;
}

function queuesOf({ tasks }: Reading, { nodes }: Route): string {
  const queues = new Set(nodes.map((node) => valueOf(tasks.get(node)?.queue)).filter((queue) => queue !== undefined));
  return `${queues.size === 1 ? 'queue' : 'queues'} ${series([...queues].map(printable))}`;
}

function describe(sets: readonly Workers[], queues: string, namesQueues: boolean): Pick<Rating, 'size' | 'derivation'> {
  const facts: Fact<number>[] = [...sets.map((set) => set.concurrency), ...sets.map((set) => set.count)];
  const origin =
    facts.find(({ kind }) => kind === 'unknown') ?? facts.find(({ kind }) => kind === 'declared') ?? facts[0];
  if (!origin) return { size: assumed(0, 'no worker serves the queue'), derivation: `no worker on ${queues}` };
  const known = sets.flatMap(({ count: workers, concurrency }) =>
    workers.kind === 'unknown' || concurrency.kind === 'unknown' ? [] : [[workers.value, concurrency.value] as const],
  );
  if (known.length < sets.length) return { size: origin };
  const terms = known.map(([workers, each]) => `${count(workers, 'worker')} × ${numeral(each)}`).join(' + ');
  const total = sum(known.map(([workers, each]) => workers * each));
  // A written number of workers is not enough to make their capacity known.
  const guess = sets.map((set) => set.concurrency).find((fact) => fact.kind === 'assumed');
  return {
    size: guess ? assumed(total, guess.because, placeOf(origin)) : mapFact(origin, () => total),
    derivation: namesQueues ? `${terms} on ${queues}` : terms,
  };
}
