const patterns = [
  '**/*.{py,cfg,env,yaml,yml,json,toml,tf,tfvars,sh,txt,Dockerfile}',
  '**/{.env*,.airflowignore,Dockerfile*,Makefile}',
];

/** By name rather than by language, since most of these formats have a language only through another extension. */
export const servedDocuments = patterns.map((pattern) => ({ scheme: 'file', pattern }));
