import { type Bounds, exactBounds, multiplyBounds } from '../../base/bounds';
import { getOrInsert } from '../../base/collections';
import { factValue } from '../../base/fact';
import { code } from '../../base/text';
import type { ReturnedLength, TaskRepetition } from '../../model/task';
import { PyDict, type KeyedValue, PySequence, UnknownValue, unwrapBuiltin } from '../../python';
import type { DagBuilder } from '../builder/builder';
import { type DagNode, type ExpandInputs, GroupNode, type TaskNode } from '../builder/nodes';
import { XComArg } from '../library';
import { dictSizeBounds } from './returns';

/** The mappings and unknown loops that multiply the tasks of one DAG, with how many copies each makes. */
export class TaskRepetitionResolver {
  private readonly mappings = new Map<ExpandInputs, TaskRepetition>();

  constructor(
    private readonly builder: DagBuilder,
    private readonly dag: DagNode,
    private readonly dagId: string,
    private readonly ids: ReadonlyMap<TaskNode | GroupNode, string>,
    private readonly returnsOf: (task: TaskNode) => ReturnedLength | undefined,
  ) {}

  /** Outermost first. A mapping lies inside the loops that were running when its group or task was made. */
  of(task: TaskNode): TaskRepetition[] {
    const groups = task.group?.path ?? [];
    if (!task.spec.expansion && !groups.some(({ expansion }) => expansion)) return [...task.loops];
    const owners = [...groups, task];
    const mappings = owners.flatMap((owner) => {
      const expansion = owner instanceof GroupNode ? owner.expansion : owner.spec.expansion;
      return expansion
        ? [{ owner, repeat: getOrInsert(this.mappings, expansion, () => this.mappingOf(owner, expansion)) }]
        : [];
    });
    const isOutside = (owner: GroupNode | TaskNode, loop: TaskRepetition): boolean =>
      owner instanceof GroupNode && !owner.loopsAt.includes(loop.at);
    const depthOf = (owner: GroupNode | TaskNode): number =>
      task.loops.filter((loop) => !isOutside(owner, loop)).length;
    const at = (depth: number): TaskRepetition[] =>
      mappings.filter(({ owner }) => depthOf(owner) === depth).map(({ repeat }) => repeat);
    return [...at(0), ...task.loops.flatMap((loop, i) => [loop, ...at(i + 1)])];
  }

  private mappingOf(owner: TaskNode | GroupNode, { inputs, at }: ExpandInputs): TaskRepetition {
    const { code: context, settings } = this.builder.environment;
    const id = this.ids.get(owner) ?? owner.id;
    const name = `${this.dagId}.${id}`;
    const results = inputs.map(({ value }) => value).filter((value) => value instanceof XComArg);
    const sourceTasks = results.flatMap(({ form, tasks }) =>
      form === 'other' ? [] : tasks.filter((task) => this.ids.has(task)),
    );
    const sources = sourceTasks.flatMap((task) => this.ids.get(task) ?? []);
    const stated = context.mapLengths.get(name);
    const longest = factValue(settings.maxMapLength) ?? Infinity;
    const { lo, hi } =
      stated?.kind === 'declared'
        ? exactBounds(stated.value)
        : inputs.map((input) => this.lengthOf(input, longest)).reduce(multiplyBounds, exactBounds(1));
    for (const input of stated?.kind === 'declared' ? [] : inputs) {
      const because =
        this.builder.py.whyAssumed(input) ??
        (input.value instanceof PySequence ? input.value.membersAssumed : undefined);
      if (because !== undefined) this.dag.assumptions.push({ because, at });
    }
    const typical = stated?.kind === 'assumed' ? stated.value : undefined;
    const copies = { lo: Math.min(hi, Math.max(lo, typical ?? lo)), hi };
    if (copies.lo !== copies.hi) {
      const seen = typical === undefined ? '' : `; the server typically has ${typical}`;
      const reason = `The number of mapped instances of ${code(id)} is known only at run time${seen}.`;
      this.dag.gaps.push({ affects: 'copies', reason, at, needs: { kind: 'map-length', name }, modelled: true });
    }
    return { id, kind: 'mapping', copies, sources, returnedLengths: sourceTasks.map(this.returnsOf), at };
  }

  private lengthOf({ value }: KeyedValue, longest: number): Bounds {
    const input = unwrapBuiltin(value);
    if (input instanceof PyDict) return dictSizeBounds(input);
    if (input instanceof PySequence) {
      const size = input.items.length;
      return input.rest ? { lo: input.rest.details.isSampled ? 0 : size, hi: Infinity } : exactBounds(size);
    }
    if (!(input instanceof XComArg)) {
      const isRange = typeof input === 'object' && input?.typeName === 'range';
      return isRange
        ? exactBounds(this.builder.py.length(input))
        : { lo: 0, hi: input instanceof UnknownValue ? Infinity : longest };
    }
    const [source, ...others] = input.tasks;
    if (!source || others.length > 0 || input.form === 'other') return { lo: 0, hi: longest * input.tasks.length };
    // The result of a mapped task has one item for each copy that returns something.
    const mapping = source.spec.expansion;
    if (mapping)
      return { lo: 0, hi: getOrInsert(this.mappings, mapping, () => this.mappingOf(source, mapping)).copies.hi };
    const isInMappedGroup = source.group?.path.some((group) => group.expansion) ?? false;
    const returned =
      isInMappedGroup || !source.spec.operators.includes('PythonOperator') ? undefined : this.returnsOf(source);
    return returned ? exactBounds(returned.length) : { lo: 0, hi: longest };
  }
}
