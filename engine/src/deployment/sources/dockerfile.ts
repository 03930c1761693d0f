import { basename, join, resolve } from 'node:path/posix';
import { DockerfileParser, type Instruction, ModifiableInstruction, PropertyInstruction } from 'dockerfile-ast';
import ignore from 'ignore';
import { assumed, type Fact, mapFact, valueOf } from '../../base/fact';
import { isWithin } from '../../base/files';
import { Lines } from '../../base/lines';
import type { Span } from '../../base/span';
import { airflowHomes } from '../../facts/platforms';
import type { Mount, Pin, Variable } from '../deployment';
import { expand, type Lookup } from '../formats/expand';
import { type Command, commandsOf } from '../formats/shell';
import type { Written } from '../formats/text';
import { type Source, sourceAt, type ProjectFiles } from '../workspace';
import { pinOfAstroRuntime, pinOfRequirement, pinOfTag } from './version-pins';

/** What is known of a container image. Lists come strongest first. */
export interface Image {
  /** `custom` has Airflow and may hold settings that we cannot see; `other` shows no sign of Airflow. */
  readonly base: 'official' | 'astro' | 'custom' | 'other';
  readonly dockerfile?: string;
  readonly pins: readonly Pin[];
  readonly variables: readonly Variable[];
  readonly copies: readonly Mount[];
  readonly workdir: string;
  readonly entrypoint?: readonly Command[];
  readonly command?: readonly Command[];
  /** Whether `.dockerignore` keeps a workspace file out. */
  readonly leavesOut?: (path: string) => boolean;
}

export interface Build {
  readonly context: string;
  readonly args?: Lookup;
  readonly target?: string;
}

/** An image by its name alone. */
export function imageNamed(name: Fact<string> | undefined): Image {
  const [, repository = '', tag = ''] = /^(.*?)(?::([^:/@]*))?(?:@.*)?$/.exec(valueOf(name) ?? '') ?? [];
  const tagFact = name && mapFact(name, () => tag);
  const image = { pins: [], variables: [], copies: [], workdir: airflowHomes.official };
  if (/astro-runtime$|astro.*\/runtime$/.test(repository)) {
    return { ...image, base: 'astro', pins: pinOfAstroRuntime(tagFact), workdir: airflowHomes.astro };
  }
  if (/(^|\/)apache\/airflow$/.test(repository)) return { ...image, base: 'official', pins: pinOfTag(tagFact) };
  if (!/airflow/i.test(repository)) return { ...image, base: 'other', workdir: '/' };
  const tagsAreAirflows = /(bitnami\w*\/airflow[\w-]*|puckel\/docker-airflow|ap-airflow)$/.test(repository);
  return { ...image, base: 'custom', pins: tagsAreAirflows ? pinOfTag(tagFact) : [] };
}

export function readDockerfile(workspace: ProjectFiles, source: Source, build: Build): Image {
  const reader = new DockerfileReader(workspace, source, build);
  for (const instruction of DockerfileParser.parse(source.text).getInstructions()) reader.apply(instruction);
  const ignored =
    sourceAt(workspace, `${source.file}.dockerignore`) ?? sourceAt(workspace, join(build.context, '.dockerignore'));
  // Unlike git's, Docker's patterns always start at the top of the context.
  const patterns = ignore({ ignorecase: false }).add(ignored?.text.replace(/^(!?)(?:\.?\/)?(?=[^#\s])/gm, '$1/') ?? '');
  const leavesOut = (path: string): boolean =>
    path.startsWith(`${build.context}/`) && patterns.ignores(path.slice(build.context.length + 1));
  return { ...reader.result(), dockerfile: source.file, leavesOut };
}

class DockerfileReader {
  private readonly lines: Lines;
  private readonly stages = new Map<string, Image>();
  private readonly globalArgs = new Map<string, Fact<string> | undefined>();
  private args = this.globalArgs;
  private stage = '';
  private image = imageNamed(undefined);

  constructor(
    private readonly workspace: ProjectFiles,
    private readonly source: Source,
    private readonly build: Build,
  ) {
    this.lines = new Lines(source.text);
  }

  result(): Image {
    return this.stages.get(this.build.target?.toLowerCase() ?? this.stage) ?? this.image;
  }

  apply(instruction: Instruction): void {
    const words = instruction
      .getArguments()
      .map((word) => ({ text: word.getValue(), at: this.spanOf(word.getRange()) }));
    const keyword = instruction.getKeyword();
    if (keyword === 'FROM') this.startStage(words);
    else if (keyword === 'ARG' && instruction instanceof PropertyInstruction) this.declareArgs(instruction);
    else this.image = { ...this.image, ...this.change(instruction, words) };
    this.stages.set(this.stage, this.image);
  }

  private readonly lookup: Lookup = (name) => {
    const found = this.image.variables.find((variable) => variable.name === name)?.value ?? this.args.get(name);
    const { base } = this.image;
    const home = base === 'official' || base === 'astro' ? airflowHomes[base] : undefined;
    const inherited = name === 'PYTHONPATH' ? '' : name === 'AIRFLOW_HOME' ? home : undefined;
    return found ?? (inherited === undefined ? undefined : assumed(inherited, "the base image's value"));
  };

  private startStage([from, , alias]: readonly Written[]): void {
    const name = from && expand(from, (each) => this.globalArgs.get(each));
    const isUnknownTag = name?.kind === 'unknown' && from;
    const named = imageNamed(isUnknownTag ? assumed(from.text.replace(/:\W*\$.*/, '')) : name);
    this.image = this.stages.get(valueOf(name)?.toLowerCase() ?? '') ?? named;
    // Astro Runtime copies the project in by itself, unless it is a `-base` image.
    if (this.image === named && named.base === 'astro' && !valueOf(name)?.endsWith('-base')) {
      this.image = { ...named, copies: [{ source: this.build.context, target: airflowHomes.astro }] };
    }
    this.stage = alias?.text.toLowerCase() ?? `#${this.stages.size}`;
    this.args = new Map();
  }

  private declareArgs(instruction: PropertyInstruction): void {
    for (const property of instruction.getProperties()) {
      const name = property.getName();
      const [own] = this.variablesOf([property]);
      this.args.set(name, this.build.args?.(name) ?? own?.value ?? this.globalArgs.get(name));
    }
  }

  private change(instruction: Instruction, words: readonly Written[]): Partial<Image> {
    const { variables, copies, workdir, pins, base } = this.image;
    switch (instruction.getKeyword()) {
      case 'ENV':
        return {
          variables: [
            ...this.variablesOf(
              instruction instanceof PropertyInstruction ? instruction.getProperties() : [],
            ).reverse(),
            ...variables,
          ],
        };
      case 'WORKDIR':
        return { workdir: resolve(workdir, this.pathsOf(words)[0] ?? '.') };
      case 'COPY':
      case 'ADD':
        return instruction instanceof ModifiableInstruction &&
          instruction.getFlags().some((flag) => flag.getName() === 'from')
          ? {}
          : { copies: [...this.copiesOf(this.pathsOf(words)), ...copies] };
      case 'ENTRYPOINT':
        return { entrypoint: this.commandsOf(instruction) };
      case 'CMD':
        return { command: this.commandsOf(instruction) };
      case 'RUN': {
        const installed = words.flatMap((word) => pinOfRequirement(valueOf(expand(word, this.lookup)) ?? '', word.at));
        if (installed.length === 0) return {};
        const exact = installed.filter(({ isExact }) => isExact);
        return { pins: [...exact, ...pins, ...installed], base: base === 'other' ? 'custom' : base };
      }
      default:
        return {};
    }
  }

  private variablesOf(properties: ReturnType<PropertyInstruction['getProperties']>): Variable[] {
    return properties.flatMap((property) => {
      const [text, range] = [property.getValue(), property.getValueRange()];
      if (text === null || !range) return [];
      const whole = this.spanOf(range);
      const quote = /^["']/.exec(this.source.text.charAt(whole.start))?.[0] ?? '';
      const valueAt = { ...whole, start: whole.start + quote.length, end: whole.end - quote.length };
      const value = expand({ text: quote === "'" ? text.replaceAll('$', '$$$$') : text, at: valueAt }, this.lookup);
      return [{ name: property.getName(), nameAt: this.spanOf(property.getNameRange()), value, valueAt }];
    });
  }

  /** The words in either form, shell or JSON. One that is unknown comes out as `undefined`. */
  private pathsOf(words: readonly Written[]): (string | undefined)[] {
    const bare = words.flatMap(({ text, at }) => text.split(/[[\]",]+/).map((part) => ({ text: part, at })));
    return bare.filter(({ text }) => text !== '').map((word) => valueOf(expand(word, this.lookup)));
  }

  private copiesOf(paths: readonly (string | undefined)[]): Mount[] {
    const destination = paths.at(-1);
    if (destination === undefined) return [];
    const { files, root } = this.workspace;
    const folder = resolve(this.image.workdir, destination);
    const isFolder =
      paths.length > 2 || /(^|\/)\.?$/.test(destination) || folder === valueOf(this.lookup('AIRFLOW_HOME'));
    const sources = paths.slice(0, -1).flatMap((path) => (path === undefined ? [] : this.matches(path)));
    return sources.flatMap((source) => {
      const kind = isWithin(root, source) ? files.kindOf(source) : undefined;
      return kind ? [{ source, target: kind === 'file' && isFolder ? join(folder, basename(source)) : folder }] : [];
    });
  }

  private matches(pattern: string): string[] {
    const path = resolve(join(this.build.context, pattern));
    if (!path.includes('*')) return [path];
    const [head = '', tail = ''] = [path.split('*').at(0), path.split('*').at(-1)];
    return this.workspace.paths.filter(
      (each) => each.startsWith(head) && each.endsWith(tail) && !each.includes('/', head.length),
    );
  }

  private commandsOf(instruction: Instruction): Command[] {
    const range = instruction.getArgumentsRange();
    if (!range) return [];
    const at = this.spanOf(range);
    const text = this.source.text.slice(at.start, at.end);
    // Without its brackets and the commas between strings, the JSON form is the shell form.
    const script = text.startsWith('[') ? text.replace(/^\[|\]$|(?<="\s*),/g, ' ') : text;
    return commandsOf({ text: script, at }, this.lookup);
  }

  private spanOf({ start, end }: ReturnType<Instruction['getRange']>): Span {
    const offsetOf = ({ line, character }: typeof start): number => this.lines.startOf(line + 1) + character;
    return { file: this.source.file, start: offsetOf(start), end: offsetOf(end) };
  }
}
