import { runNames } from '../../facts/run-context';
import type { ContextRead } from '../../model/task';
import { type Given, isVariadic, type Node, Outline, PyFunction } from '../../python';
import { converts, fateOf, type HandOver, handOversOf, mayGiveAnotherDate } from './flow';
import { outerValue } from './outer-value';
import type { DateRead } from './survey';

/** For one date. Past it, the date may have been shifted. */
const maxHandOvers = 50;

/** The read, as `shifted` if a function that the date is handed to may work out another from it. */
export function followed(subject: PyFunction, { places, ...read }: DateRead): ContextRead {
  return read.fate === 'used' && mayShift(subject, places, new Set()) ? { ...read, fate: 'shifted' } : read;
}

/** The dates that reach the function by way of a template, and that it then shifts. */
export function shiftedTemplatesOf(subject: PyFunction, given: Given): ContextRead[] {
  return subject.node.parameters.flatMap(({ name: parameter, span: at }) => {
    const text = given(parameter)?.value;
    const names = typeof text === 'string' && text.includes('{{') ? (text.match(/\w+/g) ?? []) : [];
    const name = names.find((each) => runNames.includes(each));
    const isShifted = name && mayShift(subject, Outline.of(subject.node).usesOf(parameter), new Set());
    return isShifted ? [{ name, at, fate: 'shifted' as const }] : [];
  });
}

function mayShift(subject: PyFunction, places: readonly Node[], seen: Set<Node>): boolean {
  const outline = Outline.of(subject.node);
  if (fateOf(outline, places) === 'shifted') return true;
  return handOversOf(outline, places).some((handOver) => {
    const { call, argument } = handOver;
    if (seen.has(argument)) return false;
    if (seen.add(argument).size > maxHandOvers) return true;
    const helper = outerValue(subject, call.func)?.value;
    if (helper instanceof PyFunction)
      return mayShift(helper, Outline.of(helper.node).usesOf(parameterFor(helper, handOver) ?? ''), seen);
    return converts(call) ? mayShift(subject, [call], seen) : mayGiveAnotherDate(outline, handOver);
  });
}

function parameterFor({ node }: PyFunction, { call, argument }: HandOver): string | undefined {
  const byPosition = node.parameters[call.args.findIndex((each) => each === argument)];
  if (byPosition) return isVariadic(byPosition) ? undefined : byPosition.name;
  return call.keywords.find(({ value }) => value === argument)?.arg;
}
