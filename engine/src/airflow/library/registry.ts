/** Which builder an interpreter feeds, and which node a Python object stands for. */
import { Attached } from '../../base/attached';
import { memoised } from '../../base/collections';
import { type PyClass, PyObject, type Python, type Value } from '../../python';
import type { Builder } from '../builder/builder';
import { DagNode, GroupNode, TaskNode } from '../builder/nodes';

type Node = DagNode | GroupNode | TaskNode;

const builders = new Attached<Python, Builder>();
const classes = new Attached<Python, Map<string, PyClass>>();
const nodes = new Attached<PyObject, Node>();

export function useBuilder(builder: Builder): void {
  builders.set(builder.py, builder);
}

export function builderOf(py: Python): Builder {
  const builder = builders.get(py);
  if (!builder) throw new Error('The interpreter has no DAG builder.');
  return builder;
}

/** The run's one class under this key. */
export function classFor(py: Python, key: string, make: () => PyClass): PyClass {
  const own = classes.get(py) ?? new Map<string, PyClass>();
  classes.set(py, own);
  return memoised(own, key, make);
}

export function associate(object: PyObject, node: Node): void {
  nodes.set(object, node);
}

export function nodeOf(value: Value | undefined): Node | undefined {
  return value instanceof PyObject ? nodes.get(value) : undefined;
}

export function dagOf(value: Value | undefined): DagNode | undefined {
  const node = nodeOf(value);
  return node instanceof DagNode ? node : undefined;
}

export function groupOf(value: Value | undefined): GroupNode | undefined {
  const node = nodeOf(value);
  return node instanceof GroupNode ? node : undefined;
}

export function taskOf(value: Value | undefined): TaskNode | undefined {
  const node = nodeOf(value);
  return node instanceof TaskNode ? node : undefined;
}
