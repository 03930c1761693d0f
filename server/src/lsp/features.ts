// The requests that the server answers.
import {
  type CancellationToken,
  ErrorCodes,
  Location,
  MarkupKind,
  MessageType,
  ResponseError,
  type ServerCapabilities,
  ShowMessageNotification,
  type TextDocumentIdentifier,
} from 'vscode-languageserver/node';
import { ruleCatalogue } from '../../../engine/src/analysis';
import { commands, type FollowUp, statusRequest } from '../protocol';
import { fileOf } from '../uris';
import { codeActionKinds, codeActions } from './code-actions';
import type { Context } from './context';
import { fromPosition, rulePageUri, toCodeLens, toCompletionItem, toLocation, toRange } from './convert';
import { answerViewRequests } from './views';

export const featureCapabilities: ServerCapabilities = {
  hoverProvider: true,
  codeLensProvider: {},
  codeActionProvider: { codeActionKinds },
  completionProvider: { triggerCharacters: ['"', "'"] },
  definitionProvider: true,
  referencesProvider: true,
  executeCommandProvider: { commands: Object.values(commands) },
};

/** `ready` settles once the client's settings are known, since an answer from before might contradict them. */
export function answerRequests(context: Context, ready: Promise<void>): void {
  const { connection, engine, documents } = context;

  /** A failure is logged and answered with nothing: an editor would show an error for every move of the mouse. */
  async function about<T>({ uri }: TextDocumentIdentifier, answer: (file: string) => Promise<T>): Promise<T | null> {
    const file = fileOf(uri);
    await ready;
    try {
      return file === undefined ? null : await answer(file);
    } catch (error) {
      if (error instanceof ResponseError) throw error;
      connection.console.error(String(error));
      return null;
    }
  }

  connection.onHover(({ textDocument, position }, token) =>
    about(textDocument, async (file) => {
      const hover = await engine.ask('request', token, 'hover', file, fromPosition(position));
      return hover && { range: toRange(hover.at), contents: { kind: MarkupKind.Markdown, value: hover.markdown } };
    }),
  );
  connection.onCodeLens(({ textDocument }, token) =>
    about(textDocument, async (file) => {
      const lenses = await engine.ask('request', token, 'lenses', file);
      return lenses.map((lens) => toCodeLens(lens, documents));
    }),
  );
  connection.onCodeAction((params, token) =>
    about(params.textDocument, (file) => codeActions(context, file, params, token)),
  );
  connection.onCompletion(({ textDocument, position }, token) =>
    about(textDocument, async (file) => {
      const completions = await engine.ask('request', token, 'completions', file, fromPosition(position));
      return completions.map(toCompletionItem);
    }),
  );
  connection.onDefinition(({ textDocument, position }, token) =>
    about(textDocument, async (file) => {
      const places = await engine.ask('request', token, 'definition', file, fromPosition(position));
      return places.map((at) => toLocation(at, documents));
    }),
  );
  connection.onReferences(({ textDocument, position }, token) =>
    about(textDocument, async (file) => {
      const places = await engine.ask('request', token, 'references', file, fromPosition(position));
      return places.map((at) => toLocation(at, documents));
    }),
  );
  connection.onRequest(statusRequest, (document: TextDocumentIdentifier, token: CancellationToken) =>
    about(document, (file) => engine.ask('request', token, 'status', file)),
  );
  answerViewRequests(context, ready);
  connection.onExecuteCommand(({ command, arguments: [argument] = [] }) => execute(context, command, argument));
}

async function execute({ connection, capabilities }: Context, command: string, argument: unknown): Promise<void> {
  const say = (message: string): Promise<void> =>
    connection.sendNotification(ShowMessageNotification.type, { type: MessageType.Info, message });
  const show = async (uri: string, selection?: Location['range']): Promise<void> => {
    if (capabilities.window?.showDocument?.support)
      await connection.window.showDocument({ uri, selection, takeFocus: true });
    else await say(`See ${uri}${selection ? `#L${selection.start.line + 1}` : ''}`);
  };

  if (command === commands.reveal) {
    if (!Location.is(argument)) throw new ResponseError(ErrorCodes.InvalidParams, `${command} takes a location.`);
    await show(argument.uri, argument.range);
  } else if (command === commands.openRule) {
    const rule = ruleCatalogue.find(({ id }) => id === argument);
    if (rule) await show(rulePageUri(rule.id));
  } else if (command === commands.showFollowUp) {
    const followUp = argument as Partial<FollowUp> | null | undefined;
    if (typeof followUp?.message !== 'string' || typeof followUp.command !== 'string')
      throw new ResponseError(ErrorCodes.InvalidParams, `${command} takes a message and a command.`);
    await say(`${followUp.message}\n${followUp.command}`);
  }
}
