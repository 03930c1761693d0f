// Where VS Code can do better than what the server does for any editor.
import { commands, type Diagnostic, Uri } from 'vscode';
import type { Middleware } from 'vscode-languageclient/node';
import { type FollowUp, commands as serverCommands } from '../../server/src/protocol';
import { offerToCopy } from './follow-up';

export function middlewareFor(extensionUri: Uri): Middleware {
  return {
    handleDiagnostics(uri, diagnostics, next) {
      diagnostics.forEach(linkToRenderedPage);
      next(uri, diagnostics);
    },

    async executeCommand(command, args: unknown[], next) {
      if (command === serverCommands.openRule) {
        const page = Uri.joinPath(extensionUri, `dist/rules/${String(args[0])}.md`);
        await commands.executeCommand('markdown.showPreviewToSide', page);
      } else if (command === serverCommands.showFollowUp) {
        // Not awaited: the edit would count as unfinished until the message is dismissed.
        void offerToCopy(args[0] as FollowUp);
      } else if (command === serverCommands.reveal) {
        await commands.executeCommand('dagcap.showCapacity', { dag: args[1] });
      } else {
        await next(command, args);
      }
    },
  };
}

/** The server's link is to the Markdown file, which VS Code would open as source. */
function linkToRenderedPage({ code }: Diagnostic): void {
  if (typeof code !== 'object') return;
  code.target = Uri.from({ scheme: 'command', path: serverCommands.openRule, query: JSON.stringify([code.value]) });
}
