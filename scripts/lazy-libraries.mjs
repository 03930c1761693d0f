// Gives each large library a bundle of its own, which is read when one of its exports is first used.
// The source imports these as it does any other.
import path from 'node:path';

/** A package, or a file that re-exports packages that belong together. */
const lazyLibraries = [
  '@huggingface/jinja',
  '@renovatebot/pep440',
  '@wasm-fmt/ruff_fmt/web',
  'adm-zip',
  'cronstrue',
  'diff',
  'dockerfile-ast',
  'jsonc-parser',
  'luxon',
  're2js',
  'toml-eslint-parser',
  'web-tree-sitter',
  'yaml',
  './server/src/mcp/mcp-library',
  './server/src/pull/http-library',
];

/** Node's own modules that are slow to load and seldom needed. commander imports the first for commands that we lack. */
const lazyNodeModules = /^node:(child_process|readline\/promises)$/;

const bundleNameOf = (library) =>
  `library-${(library.startsWith('.') ? path.basename(library, '-library') : library).replace(/\W+/g, '-').replace(/^-/, '')}`;

/** The options of the build that makes the libraries' bundles. */
export const libraryBundles = (root) => ({
  entryPoints: lazyLibraries.map((library) => ({ in: `library:${library}`, out: bundleNameOf(library) })),
  plugins: [
    {
      name: 'library entry points',
      setup(build) {
        build.onResolve({ filter: /^library:/ }, ({ path: id }) => ({ path: id.slice(8), namespace: 'library' }));
        build.onLoad({ filter: /./, namespace: 'library' }, ({ path: library }) => ({
          contents: `import * as all from '${library}'; module.exports = all;`,
          resolveDir: root,
        }));
      },
    },
  ],
});

/**
 * esbuild reads each import as a property of an object that shares the module's prototype. A proxy there sees the
 * first use of a name, and puts the real export in front of itself.
 */
const standInFor = (id) => `
  module.exports = Object.create(new Proxy({}, {
    get: (_, name, imports) =>
      name === '__esModule' || Object.defineProperty(imports, name, { value: require('${id}')[name] })[name],
  }));`;

export const lazyLibraryImports = (root) => ({
  name: 'lazy libraries',
  setup(build) {
    const lazily = (id) => ({ path: id, namespace: 'lazy', sideEffects: false });
    build.onResolve({ filter: lazyNodeModules, namespace: 'file' }, ({ path: id }) => lazily(id));
    build.onResolve({ filter: /^[^.]|-library$/ }, ({ path: id, resolveDir, importer }) => {
      const isWanted = (each) =>
        id.startsWith('.') ? path.resolve(root, each) === path.resolve(resolveDir, id) : each === id;
      const library = importer.includes('node_modules') ? undefined : lazyLibraries.find(isWanted);
      return library && lazily(`./${bundleNameOf(library)}.js`);
    });
    build.onResolve({ filter: /./, namespace: 'lazy' }, ({ path: id }) => ({ path: id, external: true }));
    build.onLoad({ filter: /./, namespace: 'lazy' }, ({ path: id }) => ({ contents: standInFor(id) }));
  },
});
