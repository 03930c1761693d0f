import { code, parseVersion, type Version } from '../../../engine/src/analysis';
import { field, type Http, PullError, type Reply } from './http';

export type Login =
  | { readonly kind: 'none' }
  | { readonly kind: 'token'; readonly token: string }
  | { readonly kind: 'password'; readonly username: string; readonly password: string };

/** Airflow's default `maximum_page_limit`. A server may send fewer. */
const pageSize = 100;
const maxEntries = 100_000;

/** Airflow's stable REST API: `api/v1` in Airflow 2, and `api/v2` in Airflow 3. */
export class Api {
  private constructor(
    private readonly http: Http,
    private readonly login: Login,
    readonly generation: 1 | 2,
    readonly version: Version,
  ) {}

  static async open(http: Http, login: Login): Promise<Api> {
    http.authorization = authorizationOf(login);
    for (const generation of [2, 1] as const) {
      const reply = await http.request(`api/v${generation}/version`);
      if (reply.status === 401 || reply.status === 403) throw refusedLogin(login);
      if (reply.status >= 500) throw unexpected(reply, 'the version');
      const text = field(reply.body, 'version');
      const version = reply.status === 200 && typeof text === 'string' ? parseVersion(text) : undefined;
      if (!version) continue;
      if (generation === 2 && login.kind === 'password') await exchangeForToken(http, login);
      return new Api(http, login, generation, version);
    }
    throw new PullError('response', `There is no REST API of Airflow 2 or 3 at ${code(http.root.href)}.`);
  }

  request(path: string): Promise<Reply> {
    return this.http.request(`api/v${this.generation}/${path}`);
  }

  /** The body of a successful reply. `what` completes "may not read". */
  bodyOf(reply: Reply, what: string): unknown {
    // Airflow 2 answers 403 to a login that no backend takes up, and Airflow 3 to a token that it did not sign.
    if (reply.status === 401 || (reply.status === 403 && this.login.kind === 'none'))
      throw refusedLogin(this.login, this.generation);
    if (reply.status === 403) {
      const message = `The server refused the login, or this user may not read ${what}.`;
      throw new PullError('login', message + basicAuthNote(this.login, this.generation));
    }
    if (reply.status !== 200 || reply.body === undefined) throw unexpected(reply, what);
    return reply.body;
  }

  /** The entries of a collection, page by page, up to `most`. */
  async list(path: string, key: string, what: string, most = Infinity): Promise<unknown[]> {
    const entries: unknown[] = [];
    let firstTotal: number | undefined;
    while (true) {
      const limit = Math.min(pageSize, most - entries.length);
      const reply = await this.request(
        `${path}${path.includes('?') ? '&' : '?'}limit=${limit}&offset=${entries.length}`,
      );
      const body = this.bodyOf(reply, what);
      const [page, total] = [field(body, key), field(body, 'total_entries')];
      if (!Array.isArray(page) || typeof total !== 'number') throw unexpected(reply, what);
      if (Math.min(total, most) > maxEntries)
        throw new PullError('response', `The list of ${what} has more than ${maxEntries} entries.`);
      // Later entries would have moved to a page that is already read, and a pool that is missed is reported as absent.
      if (total < (firstTotal ??= total))
        throw new PullError('response', `The list of ${what} changed while it was read. Try again.`);
      entries.push(...(page as unknown[]));
      if (page.length === 0 || entries.length >= Math.min(total, most)) return entries;
    }
  }
}

function authorizationOf(login: Login): string | undefined {
  if (login.kind === 'none') return undefined;
  if (login.kind === 'password')
    return `Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}`;
  const token = login.token.trim().replace(/^Bearer\s+/i, '');
  // `fetch` would refuse it too, and quote it.
  if (!/^[!-~]+$/.test(token)) throw new PullError('login', 'The token holds a character that no token has.');
  return `Bearer ${token}`;
}

/** The one request that is no GET. It changes nothing. */
async function exchangeForToken(http: Http, login: Login & { kind: 'password' }): Promise<void> {
  const reply = await http.request('auth/token', { username: login.username, password: login.password });
  const token = field(reply.body, 'access_token');
  if (reply.status === 404 || reply.status === 405)
    throw new PullError('login', 'This server takes no password. Give a token in DAGCAP_TOKEN.');
  if ([400, 401, 403].includes(reply.status)) throw refusedLogin(login);
  if (typeof token !== 'string') throw unexpected(reply, 'a token');
  http.authorization = authorizationOf({ kind: 'token', token });
}

function refusedLogin(login: Login, generation?: 1 | 2): PullError {
  const messages = {
    none: 'The server wants a login. Set DAGCAP_TOKEN, or DAGCAP_USERNAME and DAGCAP_PASSWORD.',
    token: 'The server refused the login: the token is wrong or has expired.',
    password: 'The server refused the login: the user name or the password is wrong.',
  };
  return new PullError('login', messages[login.kind] + basicAuthNote(login, generation));
}

function basicAuthNote({ kind }: Login, generation: 1 | 2 | undefined): string {
  return kind === 'password' && generation === 1
    ? ' Airflow 2 takes a password only if `[api] auth_backends` includes `basic_auth`.'
    : '';
}

export function unexpected({ status }: Pick<Reply, 'status'>, what: string): PullError {
  const answer = status === 200 ? 'something that Airflow would not send' : `HTTP status ${status}`;
  return new PullError('response', `Asked for ${what}, the server answered with ${answer}.`);
}
