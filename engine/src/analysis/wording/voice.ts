import type { Span } from '../../base/span';
import { printable } from '../../base/text';
import type { Sources } from '../workspace/sources';

/** How a sentence names a place, which is all that differs between a hover and a terminal. */
export type Voice = (at: Span) => string;

export function plainVoice(sources: Sources, style: 'path' | 'name' = 'path'): Voice {
  return (at) => printable(sources.label(at, style));
}

export function markdownVoice(sources: Sources): Voice {
  return (at) => {
    const text = escapeMarkdown(sources.label(at, 'name'));
    const target = sources.host.linkTo?.(sources.locate(at));
    return target === undefined ? text : `[${text}](${target.replaceAll('(', '%28').replaceAll(')', '%29')})`;
  };
}

function escapeMarkdown(text: string): string {
  return printable(text).replace(/[\\`*[\]<>&~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&');
}
