import { type ExtensionContext, type LogOutputChannel, type Uri, workspace } from 'vscode';
import { LanguageClient, TransportKind } from 'vscode-languageclient/node';
import {
  analysedNotification,
  type InitializationOptions,
  type Status,
  statusRequest,
} from '../../server/src/protocol';
import { servedDocuments } from './documents';
import { middlewareFor } from './middleware';

/** The language server's process. None runs until `restart` is first called. */
export class Server {
  private client: LanguageClient | undefined;
  private isWanted = false;
  /** Starts and stops take turns, or two quick restarts would leave two processes. */
  private lastTransition = Promise.resolve();

  constructor(
    private readonly context: ExtensionContext,
    private readonly log: LogOutputChannel,
    private readonly onChange: () => void,
  ) {}

  get isRunning(): boolean {
    return this.client?.isRunning() ?? false;
  }

  restart(): Promise<void> {
    this.isWanted = true;
    return this.replaceClient(() => (isEnabledAnywhere() ? this.createClient() : undefined));
  }

  async restartIfWanted(): Promise<void> {
    if (this.isWanted) await this.restart();
  }

  stop(): Promise<void> {
    return this.replaceClient(() => undefined);
  }

  async statusOf(uri: Uri): Promise<Status | undefined> {
    if (!this.client?.isRunning()) return undefined;
    const request = this.client.sendRequest<Status | null>(statusRequest, { uri: uri.toString() });
    // It fails only when the server goes away meanwhile, which the client reports itself.
    return (await request.catch(() => null)) ?? undefined;
  }

  private replaceClient(next: () => LanguageClient | undefined): Promise<void> {
    const logFailure = (error: unknown): void => this.log.error(String(error));
    this.lastTransition = this.lastTransition.then(async () => {
      await this.client?.dispose().catch(logFailure);
      this.client = next();
      await this.client?.start().catch(logFailure);
      this.onChange();
    });
    return this.lastTransition;
  }

  private createClient(): LanguageClient {
    const initializationOptions: InitializationOptions = { isTrusted: workspace.isTrusted };
    const client = new LanguageClient(
      'dagcap',
      'dagcap',
      { module: this.context.asAbsolutePath('dist/server.js'), transport: TransportKind.ipc },
      {
        documentSelector: servedDocuments,
        initializationOptions,
        outputChannel: this.log,
        middleware: middlewareFor(this.context.extensionUri),
      },
    );
    client.onNotification(analysedNotification, this.onChange);
    return client;
  }
}

function isEnabledAnywhere(): boolean {
  const scopes = workspace.workspaceFolders ?? [undefined];
  return scopes.some((scope) => workspace.getConfiguration('dagcap', scope).get('enable'));
}
