// The floor: tree-sitter parses each Python file of a folder, set up as in the command line, and nothing else happens.
const { readdirSync, readFileSync } = require('node:fs');
const path = require('node:path');
const { Language, Parser } = require('web-tree-sitter');

require('node:v8').setFlagsFromString('--liftoff-only');

function* pythonFiles(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.name.startsWith('.')) continue;
    if (entry.isDirectory()) yield* pythonFiles(path.join(folder, entry.name));
    else if (entry.isFile() && entry.name.endsWith('.py')) yield path.join(folder, entry.name);
  }
}

Parser.init().then(async () => {
  const parser = new Parser().setLanguage(
    await Language.load(require.resolve('tree-sitter-python/tree-sitter-python.wasm')),
  );
  for (const file of pythonFiles(process.argv[2])) parser.parse(readFileSync(file, 'utf8')).delete();
});
