import { env, window } from 'vscode';
import type { FollowUp } from '../../server/src/protocol';

export async function offerToCopy({ message, command }: FollowUp): Promise<void> {
  // A notification turns `[text](target)` into a link, even to a command, and a pool can have any name.
  const shown = `${message} ${command}`.replaceAll('](', '] (');
  if (await window.showInformationMessage(shown, 'Copy Command')) await env.clipboard.writeText(command);
}
