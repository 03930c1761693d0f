// What the build puts beside the bundles.
import { readFileSync } from 'node:fs';
import path from 'node:path';

declare const DAGCAP_VERSION: string;

export const version = DAGCAP_VERSION;

export function installedFile(name: string): string {
  return path.join(__dirname, name);
}

export function rulePage(rule: string): string {
  return installedFile(`rules/${rule}.md`);
}

export function grammarBytes(): Record<'runtime' | 'python' | 'terraform', Uint8Array> {
  return {
    runtime: readFileSync(installedFile('web-tree-sitter.wasm')),
    python: readFileSync(installedFile('tree-sitter-python.wasm')),
    terraform: readFileSync(installedFile('tree-sitter-terraform.wasm')),
  };
}
