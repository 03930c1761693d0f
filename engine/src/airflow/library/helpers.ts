/** The small functions of `airflow.utils` with which DAG files shape lists and settings. */
import { Dict, functions, keyOf, known, PyIterator, type Python, Slice, update, type Value } from '../../python';

function mergeDicts(py: Python, under: Value, over: Value): Dict {
  const merged = update(py, new Dict(), under);
  for (const entry of update(py, new Dict(), over).walk()) {
    const weaker = merged.lookUp(entry.key);
    const isNested = weaker !== undefined && known(entry.value) instanceof Dict;
    merged.set(keyOf(entry), isNested ? mergeDicts(py, weaker.value, entry.value) : entry);
  }
  return merged;
}

export const helperFunctions = functions({
  chunks(call, py) {
    const [items, size] = [call.value(0, 'items'), call.int(1, 'chunk_size')];
    if (size <= 0) py.raise('ValueError', 'Chunk size must be a positive integer');
    const chunk = (_: unknown, i: number): Value => py.getItem(items, new Slice(i * size, (i + 1) * size, null)).value;
    return new PyIterator(Array.from({ length: Math.ceil(py.length(items) / size) }, chunk), 'generator');
  },
  merge_dicts: (call, py) => mergeDicts(py, call.value(0, 'dict1'), call.value(1, 'dict2')),
  to_boolean: (call) => /^(on|true|t|y|yes|1)$/i.test(call.string(0, 'astring', '')),
});
