export function paragraphs(...parts: readonly (string | undefined)[]): string {
  return parts.filter((part) => part !== undefined && part !== '').join('\n\n');
}

/** A header that ends in `:` centres its column and gives it room, as editors draw cells with no padding. */
export function table(headers: readonly string[], rows: readonly (readonly string[])[]): string {
  if (rows.length === 0) return '';
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  const rule = headers.map((header) => (header.endsWith(':') ? ':-:' : ':--'));
  return [headers.map((header) => header.replace(/^(.*):$/, '&emsp;$1&emsp;')), rule, ...rows].map(line).join('\n');
}

/** At most `most` items, then how many more there are. */
export function bullets(items: readonly string[], most: number): string {
  const shown = items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : items;
  return shown.map((item) => `- ${item}`).join('\n');
}
