import { readFileSync } from 'node:fs';

export const pagesFolder = new URL('../../../../docs/rules/', import.meta.url);

export const readPage = (page: string) => readFileSync(new URL(page, pagesFolder), 'utf8');

export function sectionsOf(id: string) {
  const [, ...parts] = readPage(`${id}.md`).split(/^## (.+)\n/m);
  return new Map(parts.flatMap((heading, index) => (index % 2 ? [] : [[heading, parts[index + 1]] as const])));
}

/** The files in these sections as a fixture, and its options. A later file replaces an earlier one of its name. */
export function exampleOf(...sections: (string | undefined)[]) {
  const text = sections.join('');
  const files = new Map([...text.matchAll(/^`(.+)`:\n\n```\w+\n([^]*?)^```/gm)].map(([, path, body]) => [path, body]));
  const fixture = [...files].map(([path, body]) => `#- ${path}\n${body}`).join('');
  return [fixture, { airflowVersion: /^On Airflow (.+)\.$/m.exec(text)?.[1] }] as const;
}
