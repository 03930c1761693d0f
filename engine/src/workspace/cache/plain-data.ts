/**
 * Writes plain data as bytes, and reads it back with the same objects shared. V8's own format would do that too, but it
 * repeats every string and key: each span would bring its own copy of a path, on disk and then in memory.
 */
import { deserialize, serialize } from 'node:v8';
import { getOrInsert } from '../../base/collections';

/** The low bits of a word. The others are a number, an index or a length, and what a container holds follows it. */
const tags = { integer: 0, primitive: 1, seenBefore: 2, array: 3, object: 4, map: 5, set: 6 } as const;
const tagBits = 3;

type Encoded = [primitives: unknown[], keyLists: string[], words: Uint32Array];

/** A tree of the lists of keys that objects have, which finds an object's list without building a string for it. */
interface KeyListNode {
  readonly longer: Map<string, KeyListNode>;
  index?: number;
}

/** `undefined` if `root` holds a function or an instance of a class, which could not be read back. */
export function encodePlainData(root: unknown): Buffer | undefined {
  const primitives = new Map<unknown, number>();
  const seen = new Map<object, number>();
  const keyLists: string[] = [];
  const noKeys: KeyListNode = { longer: new Map() };
  const words: number[] = [];
  const add = (tag: number, payload: number): boolean => words.push((payload << tagBits) | tag) > 0;
  const writePrimitive = (value: unknown): boolean => {
    let index = primitives.get(value);
    if (index === undefined) primitives.set(value, (index = primitives.size));
    return add(tags.primitive, index);
  };
  const writeObject = (object: Record<string, unknown>): boolean => {
    const start = words.push(0) - 1;
    let list = noKeys;
    for (const key in object) {
      if (!write(object[key])) return false;
      let longer = list.longer.get(key);
      if (!longer) list.longer.set(key, (longer = { longer: new Map() }));
      list = longer;
    }
    words[start] = ((list.index ??= keyLists.push(Object.keys(object).join('\0')) - 1) << tagBits) | tags.object;
    return true;
  };
  const writeEach = (items: Iterable<unknown>): boolean => {
    for (const item of items) if (!write(item)) return false;
    return true;
  };
  const write = (value: unknown): boolean => {
    if (typeof value === 'function' || typeof value === 'symbol') return false;
    if (typeof value === 'number' && (value & 0xfffffff) === value) return add(tags.integer, value);
    if (typeof value !== 'object' || value === null) return writePrimitive(value);
    const earlier = seen.get(value);
    if (earlier !== undefined) return add(tags.seenBefore, earlier);
    seen.set(value, seen.size);
    if (Array.isArray(value)) return add(tags.array, value.length) && writeEach(value);
    const { constructor } = value;
    if (constructor === Object) return writeObject(value as Record<string, unknown>);
    if (value instanceof Map && constructor === Map) return add(tags.map, value.size) && [...value].every(writeEach);
    return value instanceof Set && constructor === Set && add(tags.set, value.size) && writeEach(value);
  };
  if (!write(root)) return undefined;
  return serialize([[...primitives.keys()], keyLists, new Uint32Array(words)] satisfies Encoded);
}

export function decodePlainData(bytes: Uint8Array): unknown {
  const [primitives, keyLists, words] = deserialize(bytes) as Encoded;
  const shapes = keyLists.map((list) => getOrInsert(shapesByKeyList, list, () => shapeOf(list)));
  const seen: object[] = [];
  let next = 0;
  const read = (): unknown => {
    const word = words[next++] as number;
    const payload = word >>> tagBits;
    switch (word & (2 ** tagBits - 1)) {
      case tags.integer:
        return payload;
      case tags.primitive:
        return primitives[payload];
      case tags.seenBefore:
        return seen[payload];
      case tags.array: {
        const array = new Array<unknown>(payload);
        seen.push(array);
        for (let index = 0; index < payload; index++) array[index] = read();
        return array;
      }
      case tags.object: {
        const { keys, blank } = shapes[payload] as ObjectShape;
        const object: Record<string, unknown> = { ...blank };
        seen.push(object);
        for (const key of keys) object[key] = read();
        return object;
      }
      case tags.map: {
        const map = new Map();
        seen.push(map);
        while (map.size < payload) map.set(read(), read());
        return map;
      }
      default: {
        const set = new Set();
        seen.push(set);
        while (set.size < payload) set.add(read());
        return set;
      }
    }
  };
  return read();
}

interface ObjectShape {
  readonly keys: readonly string[];
  readonly blank: object;
}

const shapesByKeyList = new Map<string, ObjectShape>();

/** An object from `JSON.parse` has room for just its keys, as a literal has, and so have its copies. */
function shapeOf(keyList: string): ObjectShape {
  const keys = keyList === '' ? [] : keyList.split('\0');
  return { keys, blank: JSON.parse(JSON.stringify(Object.fromEntries(keys.map((key) => [key, null])))) as object };
}
