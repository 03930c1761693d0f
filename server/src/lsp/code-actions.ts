import {
  type CancellationToken,
  type CodeAction,
  CodeActionKind,
  type CodeActionParams,
  type Diagnostic,
  LSPErrorCodes,
  ResponseError,
} from 'vscode-languageserver/node';
import { type Action, groupBy } from '../../../engine/src/analysis';
import { commands } from '../protocol';
import type { Context } from './context';
import { fromRange, toRange, toWorkspaceEdit } from './convert';

const fixAllKind = `${CodeActionKind.SourceFixAll}.dagcap`;
const kinds = { quickfix: CodeActionKind.QuickFix, refactor: CodeActionKind.RefactorRewrite } as const;

export const codeActionKinds = [kinds.quickfix, kinds.refactor, fixAllKind];

export async function codeActions(
  context: Context,
  file: string,
  { range, context: { only, diagnostics } }: CodeActionParams,
  token: CancellationToken,
): Promise<CodeAction[]> {
  const { engine, documents } = context;
  const isWanted = (kind: string): boolean =>
    only?.some((each) => `${kind}.`.startsWith(`${each}.`)) ?? kind !== fixAllKind;
  const revision = documents.revision;
  const wantsActions = Object.values(kinds).some(isWanted);
  const actions = wantsActions ? await engine.ask('request', token, 'actions', fromRange(file, range)) : [];
  const fixes = isWanted(fixAllKind) ? await engine.ask('request', token, 'safeFixes', file) : [];
  // The edits would be stamped with the version of a text that they were not made for.
  if (documents.revision !== revision) throw new ResponseError(LSPErrorCodes.ContentModified, 'The text has changed.');

  const ours = diagnostics.filter(({ source }) => source === 'dagcap');
  const canCreate = context.capabilities.workspace?.workspaceEdit?.resourceOperations?.includes('create');
  const offered = [
    ...actions
      .filter(({ creates }) => canCreate || creates.length === 0)
      .map((action) => toCodeAction(context, action, ours)),
    ...[...groupBy(ours, ({ code }) => String(code))].map(([rule, found]) => documentationAction(rule, found)),
  ];
  if (fixes.length > 0) {
    offered.push({ title: 'Apply all safe dagcap fixes', kind: fixAllKind, edit: toWorkspaceEdit(context, fixes, []) });
  }
  return offered.filter(({ kind = '' }) => isWanted(kind));
}

function toCodeAction(context: Context, action: Action, diagnostics: readonly Diagnostic[]): CodeAction {
  const { title, kind, finding, isPreferred, edits, creates, followUp } = action;
  const isAnswered = ({ code, range }: Diagnostic): boolean =>
    finding !== undefined && code === finding.rule && range.start.line === toRange(finding.at).start.line;
  return {
    title,
    kind: kinds[kind],
    isPreferred,
    diagnostics: diagnostics.filter(isAnswered),
    edit: toWorkspaceEdit(context, edits, creates),
    command: followUp && { title: 'Show the next step', command: commands.showFollowUp, arguments: [followUp] },
  };
}

function documentationAction(rule: string, diagnostics: Diagnostic[]): CodeAction {
  const title = `Show documentation for ${rule}`;
  return {
    title,
    kind: kinds.quickfix,
    diagnostics,
    command: { title, command: commands.openRule, arguments: [rule] },
  };
}
