import {
  type Call,
  functions,
  list,
  methodOf,
  type Methods,
  type NativeModule,
  PyObject,
  type Python,
  type Result,
  type Traced,
} from '../../eval';
import { nativeClass, notModelled } from '../support';
import { pathOf, readFile, textOfFile } from './workspace';

/** A file that is open for reading, or a `StringIO`. */
export class OpenFile extends PyObject {
  readonly typeName = 'TextIOWrapper';
  private position = 0;

  constructor(
    private readonly content: Omit<Traced, 'value'> & { readonly value: string },
    private readonly options: { readonly name?: string; readonly isBinary?: boolean } = {},
  ) {
    super();
  }

  /** The rest of the file as text, whatever the mode, for a parser. */
  readRest(): Traced {
    const start = this.position;
    this.position = this.content.value.length;
    return start === 0 ? this.content : { value: this.content.value.slice(start) };
  }

  readLine(): string {
    const text = this.content.value;
    const start = this.position;
    this.position = text.indexOf('\n', start) + 1 || text.length;
    return text.slice(start, this.position);
  }

  override *iterate(py: Python): Iterable<Result> {
    if (this.options.isBinary) notModelled(py, 'the bytes of a file');
    for (let line = this.readLine(); line !== ''; line = this.readLine()) yield line;
  }

  override getAttribute(_py: Python, name: string): Result | undefined {
    if (name === 'name') return this.options.name;
    return this.options.isBinary && name !== 'close' ? undefined : methodOf(methods, this, name);
  }

  override enter(): Result {
    return this;
  }

  override exit(): boolean {
    return false;
  }
}

const methods: Methods<OpenFile> = {
  read: (file, call, py) => (call.values.length > 0 ? notModelled(py, 'a part of a file') : file.readRest()),
  readline: (file) => file.readLine(),
  __next__: (file, _call, py) => file.readLine() || py.raise('StopIteration', ''),
  readlines: (file, _call, py) => list(py.items(file)),
  close: () => null,
};

/** `call` holds the arguments of `open` that follow the path. Nothing is ever written. */
export function openFile(py: Python, path: string, call: Call): Result {
  const mode = call.string(0, 'mode', 'r');
  if (/[^rbtU]/.test(mode)) return py.unknown('a file that is written');
  const data = readFile(py, path, call.string(2, 'encoding', 'utf-8'));
  return new OpenFile(textOfFile(data), { name: path, isBinary: mode.includes('b') });
}

export const io: NativeModule = () => ({
  ...functions({
    open: (call, py) => openFile(py, pathOf(py, call.value(0, 'file')), call.with(call.positional.slice(1))),
  }),
  // An empty one is there to be written to.
  StringIO: nativeClass('StringIO', (call, py) =>
    call.find(0) ? new OpenFile({ value: call.string(0) }) : py.unknown('a file that is written'),
  ),
});
