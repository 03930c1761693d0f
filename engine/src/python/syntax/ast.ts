/**
 * Python's syntax as plain data. Names follow CPython's `ast` module, in camel case. It differs in that
 * operator chains are flat, `async` and `except*` are flags, names that an edit or a finding may
 * point at carry their own span, and type parameters and load or store contexts are left out.
 */
import type { Span } from '../../base/span';

interface Located<Kind extends string> {
  readonly kind: Kind;
  /** As in CPython: without enclosing parentheses, except for a tuple's or a generator's own. */
  readonly span: Span;
}

export type Node =
  Statement | Expression | Keyword | Parameter | Alias | WithItem | ExceptHandler | MatchCase | Comprehension | Pattern;

export type NodeOf<Kind extends Node['kind']> = Extract<Node, { kind: Kind }>;

export type Statement =
  | FunctionDef
  | ClassDef
  | Return
  | Delete
  | Assign
  | AugAssign
  | AnnAssign
  | TypeAlias
  | For
  | While
  | If
  | With
  | Match
  | Raise
  | Try
  | Assert
  | Import
  | ImportFrom
  | Global
  | Nonlocal
  | Expr
  | Located<'Pass'>
  | Located<'Break'>
  | Located<'Continue'>;

export type Expression =
  | BoolOp
  | NamedExpr
  | BinOp
  | UnaryOp
  | Lambda
  | IfExp
  | Dict
  | SetDisplay
  | ListComp
  | SetComp
  | DictComp
  | GeneratorExp
  | Await
  | Yield
  | YieldFrom
  | Compare
  | Call
  | JoinedStr
  | TemplateStr
  | FormattedValue
  | Constant
  | Bytes
  | Imaginary
  | NamedCharacter
  | Located<'Ellipsis'>
  | Attribute
  | Subscript
  | Starred
  | Name
  | List
  | Tuple
  | Slice;

/** The span starts at `def` or `async`, after any decorators. */
export interface FunctionDef extends Located<'FunctionDef'> {
  readonly name: string;
  readonly nameSpan: Span;
  readonly parameters: readonly Parameter[];
  readonly body: readonly Statement[];
  /** Top to bottom; each span leaves out the `@`. */
  readonly decorators: readonly Expression[];
  readonly returns?: Expression;
  readonly isAsync: boolean;
}

/** The span holds the name and annotation, without stars or default. */
export interface Parameter extends Located<'Parameter'> {
  readonly name: string;
  readonly role: 'positional-only' | 'positional' | 'var-positional' | 'keyword-only' | 'var-keyword';
  readonly annotation?: Expression;
  readonly default?: Expression;
}

export interface ClassDef extends Located<'ClassDef'> {
  readonly name: string;
  readonly nameSpan: Span;
  readonly bases: readonly Expression[];
  readonly keywords: readonly Keyword[];
  readonly body: readonly Statement[];
  readonly decorators: readonly Expression[];
}

export interface Return extends Located<'Return'> {
  readonly value?: Expression;
}

export interface Delete extends Located<'Delete'> {
  readonly targets: readonly Expression[];
}

export interface Assign extends Located<'Assign'> {
  readonly targets: readonly Expression[];
  readonly value: Expression;
}

export interface AugAssign extends Located<'AugAssign'> {
  readonly target: Expression;
  /** Without the `=`. */
  readonly op: BinaryOperator;
  readonly value: Expression;
}

export interface AnnAssign extends Located<'AnnAssign'> {
  readonly target: Expression;
  readonly annotation: Expression;
  readonly value?: Expression;
}

export interface TypeAlias extends Located<'TypeAlias'> {
  readonly name: Name;
  readonly value: Expression;
}

export interface For extends Located<'For'> {
  readonly target: Expression;
  readonly iter: Expression;
  readonly body: readonly Statement[];
  readonly orelse: readonly Statement[];
  readonly isAsync: boolean;
}

export interface While extends Located<'While'> {
  readonly test: Expression;
  readonly body: readonly Statement[];
  readonly orelse: readonly Statement[];
}

/** An `elif` is an `If` that stands alone in `orelse`. */
export interface If extends Located<'If'> {
  readonly test: Expression;
  readonly body: readonly Statement[];
  readonly orelse: readonly Statement[];
}

export interface With extends Located<'With'> {
  readonly items: readonly WithItem[];
  readonly body: readonly Statement[];
  readonly isAsync: boolean;
}

export interface WithItem extends Located<'WithItem'> {
  readonly contextExpr: Expression;
  readonly optionalVars?: Expression;
}

export interface Match extends Located<'Match'> {
  readonly subject: Expression;
  readonly cases: readonly MatchCase[];
}

export interface MatchCase extends Located<'MatchCase'> {
  readonly pattern: Pattern;
  readonly guard?: Expression;
  readonly body: readonly Statement[];
}

export interface Raise extends Located<'Raise'> {
  readonly exc?: Expression;
  readonly cause?: Expression;
}

export interface Try extends Located<'Try'> {
  readonly body: readonly Statement[];
  readonly handlers: readonly ExceptHandler[];
  readonly orelse: readonly Statement[];
  readonly finalbody: readonly Statement[];
  /** The handlers are written `except*`. */
  readonly isStar: boolean;
}

export interface ExceptHandler extends Located<'ExceptHandler'> {
  readonly type?: Expression;
  readonly name?: string;
  readonly body: readonly Statement[];
}

export interface Assert extends Located<'Assert'> {
  readonly test: Expression;
  readonly msg?: Expression;
}

export interface Import extends Located<'Import'> {
  readonly names: readonly Alias[];
}

export interface ImportFrom extends Located<'ImportFrom'> {
  /** Dotted, without leading dots; absent in `from . import a`. */
  readonly module?: string;
  readonly names: readonly Alias[];
  /** The number of leading dots. */
  readonly level: number;
}

export interface Alias extends Located<'Alias'> {
  /** Dotted, or `*`. */
  readonly name: string;
  readonly asname?: string;
}

export interface Global extends Located<'Global'> {
  readonly names: readonly string[];
}

export interface Nonlocal extends Located<'Nonlocal'> {
  readonly names: readonly string[];
}

export interface Expr extends Located<'Expr'> {
  readonly value: Expression;
}

export interface BoolOp extends Located<'BoolOp'> {
  readonly op: 'and' | 'or';
  readonly values: readonly Expression[];
}

export interface NamedExpr extends Located<'NamedExpr'> {
  readonly target: Name;
  readonly value: Expression;
}

export type BinaryOperator = '+' | '-' | '*' | '@' | '/' | '//' | '%' | '**' | '<<' | '>>' | '|' | '^' | '&';

export type ComparisonOperator = '==' | '!=' | '<' | '<=' | '>' | '>=' | 'is' | 'is not' | 'in' | 'not in';

/** One step of a chain: the operator and what stands to its right. */
export interface Link<Operator> {
  readonly op: Operator;
  readonly right: Expression;
  /** From the start of the chain to the end of `right`. */
  readonly span: Span;
}

/**
 * A chain to fold from the left: `a >> b << c` is `a`, then `>> b`, then `<< c`. Precedence is already
 * applied, so `a * b + c * d` is `a`, then `* b`, then `+ (c * d)`. `rest` is never empty.
 */
export interface BinOp extends Located<'BinOp'> {
  readonly left: Expression;
  readonly rest: readonly Link<BinaryOperator>[];
}

export interface Compare extends Located<'Compare'> {
  readonly left: Expression;
  readonly rest: readonly Link<ComparisonOperator>[];
}

export interface UnaryOp extends Located<'UnaryOp'> {
  readonly op: '+' | '-' | '~' | 'not';
  readonly operand: Expression;
}

export interface Lambda extends Located<'Lambda'> {
  readonly parameters: readonly Parameter[];
  readonly body: Expression;
}

export interface IfExp extends Located<'IfExp'> {
  readonly test: Expression;
  readonly body: Expression;
  readonly orelse: Expression;
}

export interface Dict extends Located<'Dict'> {
  readonly entries: readonly DictEntry[];
}

export interface DictEntry {
  /** Absent in `**value`. */
  readonly key?: Expression;
  readonly value: Expression;
  /** The whole entry, with any stars and parentheses. */
  readonly span: Span;
}

export interface SetDisplay extends Located<'Set'> {
  readonly elts: readonly Expression[];
}

export interface List extends Located<'List'> {
  readonly elts: readonly Expression[];
}

export interface Tuple extends Located<'Tuple'> {
  readonly elts: readonly Expression[];
}

export interface ListComp extends Located<'ListComp'> {
  readonly elt: Expression;
  readonly generators: readonly Comprehension[];
}

export interface SetComp extends Located<'SetComp'> {
  readonly elt: Expression;
  readonly generators: readonly Comprehension[];
}

export interface GeneratorExp extends Located<'GeneratorExp'> {
  readonly elt: Expression;
  readonly generators: readonly Comprehension[];
}

export interface DictComp extends Located<'DictComp'> {
  readonly key: Expression;
  readonly value: Expression;
  readonly generators: readonly Comprehension[];
}

export interface Comprehension extends Located<'Comprehension'> {
  readonly target: Expression;
  readonly iter: Expression;
  readonly ifs: readonly Expression[];
  readonly isAsync: boolean;
}

export interface Await extends Located<'Await'> {
  readonly value: Expression;
}

export interface Yield extends Located<'Yield'> {
  readonly value?: Expression;
}

export interface YieldFrom extends Located<'YieldFrom'> {
  readonly value: Expression;
}

export interface Call extends Located<'Call'> {
  readonly func: Expression;
  /** `*items` is a `Starred` among them. */
  readonly args: readonly Expression[];
  readonly keywords: readonly Keyword[];
  /** From `(` to `)`, both included. */
  readonly argumentsSpan: Span;
}

/** `arg=value`, or `**value` when `arg` is absent. The span includes any parentheses around the value. */
export interface Keyword extends Located<'Keyword'> {
  readonly arg?: string;
  /** The name, or the two stars. */
  readonly argSpan: Span;
  readonly value: Expression;
}

/** An f-string, with any strings written next to it. Its constants are strings. */
export interface JoinedStr extends Located<'JoinedStr'> {
  readonly values: readonly (Constant | FormattedValue)[];
}

/** A t-string, which makes a template object and not a string. */
export interface TemplateStr extends Located<'TemplateStr'> {
  readonly values: readonly (Constant | FormattedValue)[];
}

/** `{x=}` arrives as the constant `x=` and then `{x!r}`. */
export interface FormattedValue extends Located<'FormattedValue'> {
  readonly value: Expression;
  readonly conversion?: 's' | 'r' | 'a';
  readonly formatSpec?: JoinedStr;
}

/** `null` is `None`, a `bigint` is an `int` and a `number` is a `float`. Adjacent strings are joined. */
export interface Constant extends Located<'Constant'> {
  readonly value: null | boolean | bigint | number | string;
}

export interface Bytes extends Located<'Bytes'> {
  /** One character for each byte. */
  readonly value: string;
}

export interface Imaginary extends Located<'Imaginary'> {
  readonly value: number;
}

/** A `\N{…}` escape, as a field of a `JoinedStr`. Unicode's names are not shipped, so its character is unknown. */
export type NamedCharacter = Located<'NamedCharacter'>;

export interface Attribute extends Located<'Attribute'> {
  readonly value: Expression;
  readonly attr: string;
  readonly attrSpan: Span;
}

export interface Subscript extends Located<'Subscript'> {
  readonly value: Expression;
  readonly slice: Expression;
}

export interface Slice extends Located<'Slice'> {
  readonly lower?: Expression;
  readonly upper?: Expression;
  readonly step?: Expression;
}

export interface Starred extends Located<'Starred'> {
  readonly value: Expression;
}

export interface Name extends Located<'Name'> {
  readonly id: string;
}

export type Pattern =
  MatchValue | MatchSingleton | MatchSequence | MatchMapping | MatchClass | MatchStar | MatchAs | MatchOr;

export interface MatchValue extends Located<'MatchValue'> {
  readonly value: Expression;
}

export interface MatchSingleton extends Located<'MatchSingleton'> {
  readonly value: null | boolean;
}

export interface MatchSequence extends Located<'MatchSequence'> {
  readonly patterns: readonly Pattern[];
}

export interface MatchMapping extends Located<'MatchMapping'> {
  readonly entries: readonly { readonly key: Expression; readonly pattern: Pattern }[];
  readonly rest?: string;
}

export interface MatchClass extends Located<'MatchClass'> {
  readonly cls: Expression;
  readonly patterns: readonly Pattern[];
  readonly keywords: readonly { readonly name: string; readonly pattern: Pattern }[];
}

/** `*name`, or `*_` without a name. */
export interface MatchStar extends Located<'MatchStar'> {
  readonly name?: string;
}

/** `pattern as name`, a bare `name`, or `_` with neither. */
export interface MatchAs extends Located<'MatchAs'> {
  readonly pattern?: Pattern;
  readonly name?: string;
}

export interface MatchOr extends Located<'MatchOr'> {
  readonly patterns: readonly Pattern[];
}
