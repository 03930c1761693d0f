import { Float, functions, type NativeBody, type NativeModule, type Value } from '../../eval';
import { notModelled } from '../support';

const rounding =
  (round: (number: number) => number): NativeBody =>
  (call, py) => {
    const result = round(call.number(0)) + 0;
    return Number.isSafeInteger(result) ? result : notModelled(py, 'a very large integer');
  };

/** JavaScript may differ from the C library in a logarithm's last digit, so only whole results are taken. */
const logarithm =
  (base: number, log: (number: number) => number): NativeBody =>
  (call, py) => {
    const exponent = Math.round(log(call.number(0)));
    return exponent >= 0 && exponent < 16 && base ** exponent === call.number(0)
      ? new Float(exponent)
      : py.unknown('a logarithm', { knownType: 'float' });
  };

function greatestCommonDivisor(a: number, b: number): number {
  return b === 0 ? Math.abs(a) : greatestCommonDivisor(b, a % b);
}

export const math: NativeModule = () => ({
  pi: new Float(Math.PI),
  e: new Float(Math.E),
  inf: new Float(Infinity),
  nan: new Float(NaN),
  ...functions({
    ceil: rounding(Math.ceil),
    floor: rounding(Math.floor),
    trunc: rounding(Math.trunc),
    fabs: (call) => new Float(Math.abs(call.number(0))),
    sqrt: (call, py) =>
      call.number(0) < 0 ? py.raise('ValueError', 'math domain error') : new Float(Math.sqrt(call.number(0))),
    pow: (call, py) => py.operate('**', new Float(call.number(0)), new Float(call.number(1))),
    log2: logarithm(2, Math.log2),
    log10: logarithm(10, Math.log10),
    isnan: (call) => Number.isNaN(call.number(0)),
    isinf: (call) => Math.abs(call.number(0)) === Infinity,
    isfinite: (call) => Number.isFinite(call.number(0)),
    gcd: (call) =>
      call.values.reduce<number>((divisor, _, position) => greatestCommonDivisor(divisor, call.int(position)), 0),
    prod: (call, py) =>
      py
        .values(call.value(0))
        .reduce<Value>((total, factor) => py.operate('*', total, factor), call.optional(-1, 'start') ?? 1),
  }),
});
