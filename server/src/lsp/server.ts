import {
  CancellationToken,
  type Connection,
  DidChangeConfigurationNotification,
  DidChangeWatchedFilesNotification,
  type InitializeParams,
  TextDocumentSyncKind,
} from 'vscode-languageserver/node';
import { dagcapVersion } from '../installation';
import type { InitializationOptions } from '../protocol';
import { uriToEnginePath } from '../uris';
import { isWatchedByClient, type EditorSetup, type WorkerUpdate } from '../worker/messages';
import type { LspContext } from './context';
import { DiagnosticsPublisher } from './diagnostics';
import { OpenDocuments } from './documents';
import { EngineThread, type WorkerSupply } from './engine-thread';
import { registerRequestHandlers, featureCapabilities } from './features';
import { CodeLensProvider } from './lenses';
import { parseEditorSettings } from './settings';
import { TypingTracker } from './typing';

/** How often to look for changes on disk that the client does not report. */
const diskPollMilliseconds = 2000;
const pollMillisecondsAfterFailure = 60_000;

export function startLanguageServer(connection: Connection, workers: WorkerSupply): void {
  connection.onInitialize((params) => {
    new LanguageServer(connection, params, workers).listen();
    return {
      serverInfo: { name: 'dagcap', version: dagcapVersion },
      capabilities: {
        ...featureCapabilities,
        textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental },
        workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
      },
    };
  });
  connection.listen();
}

/** Follows the editor's folders, settings, buffers and disk, and passes each change on to the worker. */
class LanguageServer {
  private readonly context: LspContext;
  private readonly diagnostics: DiagnosticsPublisher;
  private folderUris: readonly string[];
  private setup: EditorSetup | undefined;
  /** From a client that sends its settings rather than being asked for them. */
  private pushedSettings: unknown;
  private setupsBegun = 0;
  private becomeReady = (): void => undefined;

  constructor(
    connection: Connection,
    private readonly params: InitializeParams,
    workers: WorkerSupply,
  ) {
    const documents = new OpenDocuments();
    const state = (): WorkerUpdate[] =>
      this.setup ? [{ kind: 'setup', setup: this.setup }, ...documents.buffers] : [];
    const engine = new EngineThread(workers, state, (message) => connection.console.error(message));
    this.context = { connection, capabilities: params.capabilities, documents, engine, typing: new TypingTracker() };
    this.diagnostics = new DiagnosticsPublisher(this.context);
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- a client without workspace folders sends only this
    const { workspaceFolders, rootUri } = params;
    this.folderUris = workspaceFolders?.map(({ uri }) => uri) ?? (rootUri ? [rootUri] : []);
  }

  listen(): void {
    const { connection, documents, typing } = this.context;
    const lenses = new CodeLensProvider(this.context, this.diagnostics);
    registerRequestHandlers(this.context, lenses, new Promise((resolve) => (this.becomeReady = resolve)));
    documents.listen(connection, {
      onEdit: (document) => typing.noteEdit(document),
      onClose: (file) => lenses.forget(file),
      onUpdate: (update) => this.apply(update),
    });
    connection.onInitialized(() => this.start());
    connection.onDidChangeConfiguration(({ settings }) => {
      this.pushedSettings = (settings as { dagcap?: unknown } | null)?.dagcap;
      void this.refreshSetup();
    });
    connection.onDidChangeWatchedFiles(({ changes }) => {
      const paths = changes.flatMap(({ uri }) => uriToEnginePath(uri) ?? []);
      this.changeOnDisk(
        paths.filter((path) => this.setup && (!this.watchesFolders || isWatchedByClient(this.setup, path))),
      );
    });
    connection.onShutdown(() => this.diagnostics.stop());
  }

  private get watchesFolders(): boolean {
    return this.context.capabilities.workspace?.didChangeWatchedFiles?.dynamicRegistration === true;
  }

  private start(): void {
    const { connection, capabilities } = this.context;
    const log = (error: unknown): void => connection.console.error(String(error));
    if (capabilities.workspace?.workspaceFolders) {
      connection.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
        const kept = this.folderUris.filter((uri) => !removed.some((folder) => folder.uri === uri));
        this.folderUris = [...kept, ...added.map(({ uri }) => uri)];
        void this.refreshSetup();
      });
    }
    if (capabilities.workspace?.didChangeConfiguration?.dynamicRegistration) {
      connection.client.register(DidChangeConfigurationNotification.type, { section: 'dagcap' }).catch(log);
    }
    if (this.watchesFolders) {
      // Watch every path, since a folder that is moved or deleted comes as one event with the folder's name.
      connection.client
        .register(DidChangeWatchedFilesNotification.type, { watchers: [{ globPattern: '**/*' }] })
        .catch(log);
    }
    void this.refreshSetup();
    this.pollLater();
  }

  private async refreshSetup(): Promise<void> {
    const setupNumber = ++this.setupsBegun;
    const uris = this.folderUris;
    const [general, ...ofFolders] = await this.sentSettings([undefined, ...uris]);
    if (setupNumber !== this.setupsBegun) return;
    this.setup = {
      folders: uris.flatMap((uri, index) => {
        const path = uriToEnginePath(uri);
        return path === undefined ? [] : [{ path, settings: parseEditorSettings(ofFolders[index]) }];
      }),
      settings: parseEditorSettings(general),
      isTrusted: (this.params.initializationOptions as InitializationOptions | null)?.isTrusted !== false,
      watchesFolders: this.watchesFolders,
    };
    this.apply({ kind: 'setup', setup: this.setup });
    this.becomeReady();
  }

  private async sentSettings(scopes: readonly (string | undefined)[]): Promise<unknown[]> {
    const { connection, capabilities } = this.context;
    const pushed = scopes.map(() => this.pushedSettings);
    if (!capabilities.workspace?.configuration) return pushed;
    return connection.workspace
      .getConfiguration(scopes.map((scopeUri) => ({ scopeUri, section: 'dagcap' })))
      .catch(() => pushed);
  }

  private apply(update: WorkerUpdate): void {
    if (!this.setup) return;
    this.diagnostics.schedule();
    this.context.engine.sendUpdate(update);
  }

  private changeOnDisk(paths: readonly string[]): void {
    if (paths.length > 0) this.apply({ kind: 'disk', paths });
  }

  private pollLater(delay = diskPollMilliseconds): void {
    const { connection, engine } = this.context;
    const poll = async (): Promise<void> => {
      try {
        // At a higher priority, each poll would restart a search, and a long one would never end.
        if (this.setup) this.changeOnDisk(await engine.ask('search', CancellationToken.None, 'poll'));
        this.pollLater();
      } catch (error) {
        connection.console.error(String(error));
        this.pollLater(pollMillisecondsAfterFailure);
      }
    };
    setTimeout(() => void poll(), delay).unref();
  }
}
