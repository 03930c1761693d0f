/** The ids that Airflow refuses: `validate_key` and `validate_group_key`. */
import type { Span } from '../../base/span';
import { code } from '../../base/text';
import { hasBehaviour } from '../../facts/behaviour';
import { builtinException, type TracedValue } from '../../python';
import type { DagBuilder } from './builder';
import { airflowExceptionNamed } from './exceptions';
import { formatPartialId, withoutUnknownParts } from './ids';
import type { DagNode } from './nodes';

/** Python's `\w` is any letter or number, and its `$` lets a last line break pass. */
const taskAndDagIdRules = {
  usual: /^[\w.-]*$/,
  refused: /[^\p{L}\p{N}_.-](?<!\n$)/u,
  allowed: 'letters, digits, `-`, `.` and `_`',
  maxLength: 250,
};
const groupIdRules = {
  usual: /^[\w-]*$/,
  refused: /[^\p{L}\p{N}_-](?<!\n$)/u,
  allowed: 'letters, digits, `-` and `_`',
  maxLength: 200,
};

interface IdToValidate {
  readonly name: 'dag_id' | 'task_id' | 'group_id';
  /** The text that this Airflow release validates, as encoded by `PartialIdEncoder`. */
  readonly id: string;
  readonly argument: TracedValue | undefined;
  /** Where to report an invalid id when the argument has no span of its own. */
  readonly at: Span;
  readonly dag?: DagNode;
}

/** Call before the DAG, task or group is made, since code may catch the refusal. */
export function validateAirflowId(builder: DagBuilder, { name, id, argument, at, dag }: IdToValidate): void {
  // A default that stands in for an env var or a Variable may be a mere placeholder.
  if (!argument || argument.origin?.assumed !== undefined) return;
  const { version, py } = builder;
  // A number is accepted inside a task group, since adding the group's prefix turns it into a string.
  const isNumber = typeof argument.value === 'number' && withoutUnknownParts(id) === '';
  const mistake = isNumber
    ? 'when it is a number; make it a string'
    : describeInvalidId(id, name === 'group_id' ? groupIdRules : taskAndDagIdRules);
  if (mistake === undefined) return;
  py.branches.commitSideEffect();
  const refusal = hasBehaviour('hasTaskSdk', version)
    ? builtinException('ValueError')
    : airflowExceptionNamed('AirflowException');
  builder.raiseIfCaught(isNumber ? builtinException('TypeError') : refusal);
  builder.recordFault('id', `Airflow refuses the ${code(name)} ${mistake}.`, argument.origin?.at ?? at, [], dag);
}

function describeInvalidId(
  id: string,
  { usual, refused, allowed, maxLength }: typeof taskAndDagIdRules,
): string | undefined {
  if (id === '') return 'when it is empty';
  const known = withoutUnknownParts(id);
  // The classes of Unicode are slow to compile and to match, and most ids need none of them.
  if (!usual.test(known) && refused.test(known)) return `${code(formatPartialId(id))}: it may hold only ${allowed}`;
  const isTooLong = known.length > maxLength && Array.from(known).length > maxLength;
  return isTooLong ? `when it has more than ${maxLength} characters` : undefined;
}
