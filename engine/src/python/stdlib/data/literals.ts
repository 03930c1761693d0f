/** Values that are written as text: `ast.literal_eval` and `strtobool`. */
import {
  dict,
  Float,
  functions,
  list,
  type NativeModule,
  numberOf,
  type Python,
  set,
  tuple,
  type Value,
} from '../../eval';
import type { Expression } from '../../syntax';
import { notModelled } from '../support';

function literalOf(py: Python, node: Expression | undefined): Value {
  py.budget.tick();
  const all = (nodes: readonly Expression[]): Value[] => nodes.map((each) => literalOf(py, each));
  switch (node?.kind) {
    case 'Constant': {
      const { value } = node;
      if (typeof value !== 'bigint') return typeof value === 'number' ? new Float(value) : value;
      return Number.isSafeInteger(Number(value)) ? Number(value) : notModelled(py, 'a very large number');
    }
    case 'List':
      return list(all(node.elts));
    case 'Tuple':
      return tuple(all(node.elts));
    case 'Set':
      return set(all(node.elts));
    case 'Dict':
      return dict(node.entries.map(({ key, value }) => [literalOf(py, key), literalOf(py, value)]));
    case 'UnaryOp': {
      const operand = node.op === '-' ? literalOf(py, node.operand) : null;
      if (numberOf(operand) !== undefined) return py.operate('-', 0, operand);
      break;
    }
    default:
  }
  return notModelled(py, 'text that is no plain literal');
}

export const ast: NativeModule = () =>
  functions({
    literal_eval(call, py) {
      const text = call.string(0).trim();
      py.budget.tick(text.length);
      const [first, ...others] = py.system.parseText(text).body;
      return literalOf(py, first?.kind === 'Expr' && others.length === 0 ? first.value : undefined);
    },
  });

/** `undefined` for a word that is neither. */
function truthOfWord(word: string): boolean | undefined {
  if (/^(y|yes|t|true|on|1)$/i.test(word)) return true;
  return /^(n|no|f|false|off|0)$/i.test(word) ? false : undefined;
}

export const distutilsUtil: NativeModule = () =>
  functions({
    strtobool: (call, py) => Number(truthOfWord(call.string(0)) ?? py.raise('ValueError', 'invalid truth value')),
  });
