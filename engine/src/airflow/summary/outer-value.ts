import { type Expression, Module, Outline, type PyFunction, type Traced } from '../../python';

/** What `name` or `module.name` stands for outside the function. */
export function outerValue(subject: PyFunction, expression: Expression): Traced | undefined {
  if (expression.kind === 'Attribute') {
    const owner = outerValue(subject, expression.value)?.value;
    return owner instanceof Module ? owner.attributes.get(expression.attr) : undefined;
  }
  if (expression.kind !== 'Name' || subject.node.parameters.some(({ name }) => name === expression.id))
    return undefined;
  return Outline.of(subject.node).bindingsOf(expression.id).length > 0
    ? undefined
    : subject.closure.find(expression.id);
}
