import { env, window } from 'vscode';
import type { FollowUp } from '../../server/src/protocol';
import { plain } from './plain';

export async function offerToCopy({ message, command }: FollowUp): Promise<void> {
  const shown = plain(`${message} ${command}`);
  if (await window.showInformationMessage(shown, 'Copy Command')) await env.clipboard.writeText(command);
}
