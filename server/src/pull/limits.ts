// The settings, pools and schedulers of a server.
import { keptSettings, type Pulled, settingsToPull } from '../../../engine/src/analysis';
import { type Api, unexpected } from './api';
import { field, PullError, type Reply } from './http';

export async function readPools(api: Api): Promise<Pulled['pools']> {
  const entries = await api.list('pools?order_by=id', 'pools', 'pools');
  return new Map(
    entries.map((entry) => {
      const [name, slots] = [field(entry, 'name'), field(entry, 'slots')];
      if (typeof name !== 'string' || !Number.isSafeInteger(slots)) throw unexpected({ status: 200 }, 'pools');
      return [name, { slots: Number(slots), includeDeferred: field(entry, 'include_deferred') === true }];
    }),
  );
}

/** One by one where the release allows it, so that no secret leaves the server. Older ones give only the whole. */
export async function readSettings(api: Api): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  for (const name of settingsToPull(api.version)) {
    const reply = await api.request(`config/section/${name.replace('.', '/option/')}`);
    // Every release has the first; a later one may belong to a provider that is not installed.
    if (reply.status === 404 && found.size === 0)
      return keptSettings(new Map(optionsIn(api, await api.request('config'))), api.version);
    if (reply.status !== 404) for (const [key, value] of optionsIn(api, reply)) found.set(key, value);
  }
  return keptSettings(found, api.version);
}

function optionsIn(api: Api, reply: Reply): [string, string][] {
  if (reply.status === 403 && /not to expose/.test(JSON.stringify(reply.body ?? ''))) {
    const section = api.generation === 1 ? 'webserver' : 'api';
    throw new PullError('hidden-config', `The server hides its configuration: \`[${section}] expose_config\` is off.`);
  }
  // The login has read the pools by now, so it is good.
  if (reply.status === 403) throw new PullError('hidden-config', "This user may not read the server's configuration.");
  const sections = field(api.bodyOf(reply, 'the configuration'), 'sections');
  if (!Array.isArray(sections)) throw unexpected(reply, 'the configuration');
  return sections.flatMap((section: unknown) =>
    [field(section, 'options')].flat().flatMap((option): [string, string][] => {
      const value = field(option, 'value');
      return typeof value === 'string'
        ? [[`${String(field(section, 'name'))}.${String(field(option, 'key'))}`, value]]
        : [];
    }),
  );
}

/** Only Airflow 3 lists its jobs, and not to every user. The newest heartbeats come first, so one page is enough. */
export async function countSchedulers(api: Api): Promise<number | undefined> {
  if (api.generation === 1) return undefined;
  const { body } = await api.request('jobs?job_type=SchedulerJob&job_state=running&is_alive=true&limit=100');
  const jobs = field(body, 'jobs');
  return Array.isArray(jobs) && jobs.length > 0 ? jobs.length : undefined;
}
