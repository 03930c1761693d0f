// What a user waits for in the editor, in a given project.
import { setTimeout as sleep } from 'node:timers/promises';
import { typingPauseMilliseconds } from '../server/src/lsp/typing';
import { viewRequestTypes } from '../server/src/protocol';
import type { DagcapOptions } from './commands';
import { type Server, startServer, timed } from './server';
import { median } from './table';

/** From starting the server to the first lens. It then reads the whole workspace, as it would for a user. */
export async function timeOpening(folder: string, file: string, options: DagcapOptions) {
  let server: Server;
  let analysed: Promise<unknown>;
  const firstLens = await timed(async () => {
    server = await startServer(folder, options);
    analysed = server.analysed();
    await server.open(file);
    if ((await server.lenses(file)).length === 0) throw new Error(`No lens in ${file}.`);
  });
  await analysed;
  return { server, firstLens };
}

/** The server holds some work back until typing pauses. That would be mistaken for the answer to the next edit. */
export async function settle(server: Server) {
  await sleep(typingPauseMilliseconds + 50);
  await server.connection.sendRequest(viewRequestTypes.overview.method, {});
}

/** The server writes its disk cache last of all, so this sends a request that waits as long, and is refused at once. */
export async function waitUntilCached(server: Server) {
  await server.connection.sendRequest(viewRequestTypes.week.method, { root: '' });
}

export async function closeWhenCached(server: Server) {
  await settle(server);
  await waitUntilCached(server);
  await server.close();
}

/**
 * The median times after an edit to each of `files`. `lens` is until the lenses of `watched`, by default the edited
 * file, are up to date, and `all` until every file's findings are, which includes the debounce.
 */
export async function timeEdits(server: Server, files: readonly string[], watched?: string) {
  const samples = { lens: [], all: [] };
  for (const file of files) {
    await Promise.all([server.analysed(), server.open(file)]);
    await settle(server);
    // The two are timed on separate edits, as a request for lenses would do work during the debounce.
    samples.all.push(await timed(() => Promise.all([server.analysed(), server.edit(file)])));
    const analysed = server.analysed();
    samples.lens.push(await timed(() => server.edit(file).then(() => server.lenses(watched ?? file))));
    await analysed;
    await Promise.all([server.analysed(), server.closeFile(file)]);
  }
  return { lens: median(samples.lens), all: median(samples.all) };
}
