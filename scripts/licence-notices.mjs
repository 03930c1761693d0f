import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';

/** The licence of every package that one of `files` comes from. Their terms require it beside the bundles. */
export function licenceNotices(root, files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
  const notices = [...folders].sort().map((folder) => noticeOf(path.join(root, folder)));
  return ['dagcap includes the following packages.', ...new Set(notices)].join(`\n\n${'-'.repeat(80)}\n\n`) + '\n';
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(path.join(folder, file), 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}
