// The output formats of `check`. Each turns reports into lines; none prints, or decides what is listed.
import type { Report } from '../../../../engine/src/analysis';
import type { Session } from '../session';
import { github } from './github';
import { gitlab } from './gitlab';
import { json } from './json';
import { sarif } from './sarif';
import { concise, text } from './text';

type Format = (reports: readonly Report[], session: Session) => string[];

export const formats = { text, concise, json, github, gitlab, sarif } satisfies Record<string, Format>;

export type FormatName = keyof typeof formats;
