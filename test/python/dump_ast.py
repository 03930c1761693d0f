"""Prints CPython's syntax tree for each source, in the shape of engine/src/python/syntax/ast.ts.

Reads a JSON list of sources from stdin, and writes one line of JSON for each: the statements,
or null when CPython refuses the source.
"""

from __future__ import annotations

import ast
import json
import re
import struct
import sys
import warnings
from typing import Any

OPERATORS = {
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "FloorDiv": "//", "Mod": "%", "Pow": "**",
    "LShift": "<<", "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&", "And": "and", "Or": "or",
    "UAdd": "+", "USub": "-", "Invert": "~", "Not": "not", "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=",
    "Gt": ">", "GtE": ">=", "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
}  # fmt: skip
KINDS = {
    "keyword": "Keyword", "alias": "Alias", "withitem": "WithItem", "match_case": "MatchCase",
    "comprehension": "Comprehension", "TryStar": "Try", "Interpolation": "FormattedValue",
}  # fmt: skip
RENAMED_FIELDS = {
    "decorator_list": "decorators", "context_expr": "contextExpr", "optional_vars": "optionalVars",
    "format_spec": "formatSpec", "is_async": "isAsync",
}  # fmt: skip
DROPPED_FIELDS = {"ctx", "type_comment", "type_params", "kind", "simple", "str", "is_lazy"}

Json = dict[str, Any]


class Dumper:
    def __init__(self, source: str) -> None:
        self.lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", source)
        self.line_starts = [0]
        for line in self.lines:
            self.line_starts.append(self.line_starts[-1] + utf16_length(line))

    def offset(self, line: int, byte: int) -> int:
        return self.line_starts[line - 1] + utf16_length(self.lines[line - 1].encode()[:byte].decode(errors="ignore"))

    def dump(self, node: Any) -> Any:
        if isinstance(node, list):
            return [self.dump(item) for item in node]
        if not isinstance(node, ast.AST):
            return node
        name = type(node).__name__
        if name in OPERATORS:
            return OPERATORS[name]
        fields = {RENAMED_FIELDS.get(key, key): value for key, value in ast.iter_fields(node)}
        fields = {key: value for key, value in fields.items() if key not in DROPPED_FIELDS}
        dumped = {key: self.dump(value) for key, value in fields.items() if not isinstance(value, ast.arguments)}
        dumped["kind"] = KINDS.get(name, name.removeprefix("Async"))
        dumped["span"] = self.span(node)
        return {key: value for key, value in self.reshape(node, dumped).items() if value is not None}

    def span(self, node: Any) -> list[int] | None:
        if not hasattr(node, "lineno"):
            return None
        return [self.offset(node.lineno, node.col_offset), self.offset(node.end_lineno, node.end_col_offset)]

    def reshape(self, node: Any, dumped: Json) -> Json:
        kind = dumped["kind"]
        if kind in {"FunctionDef", "For", "With"}:
            dumped["isAsync"] = type(node).__name__.startswith("Async")
        if kind in {"FunctionDef", "Lambda"}:
            dumped["parameters"] = self.parameters(node.args)
        elif kind in {"Constant", "MatchSingleton"}:
            dumped.update(constant(node.value))
        elif kind == "Try":
            dumped["isStar"] = type(node).__name__ == "TryStar"
        elif kind == "Comprehension":
            dumped["isAsync"] = bool(node.is_async)
        elif kind == "FormattedValue":
            dumped["conversion"] = chr(node.conversion) if node.conversion > 0 else None
        elif kind == "JoinedStr":
            dumped["values"] = [part for part in dumped["values"] if part["value"] != ""]
        elif kind == "Compare":
            dumped["rest"] = records(op=dumped.pop("ops"), right=dumped.pop("comparators"))
        elif kind == "Dict":
            dumped["entries"] = records(key=dumped.pop("keys"), value=dumped.pop("values"))
        elif kind == "MatchMapping":
            dumped["entries"] = records(key=dumped.pop("keys"), pattern=dumped.pop("patterns"))
        elif kind == "MatchClass":
            dumped["keywords"] = records(name=dumped.pop("kwd_attrs"), pattern=dumped.pop("kwd_patterns"))
        return dumped

    def parameters(self, arguments: ast.arguments) -> list[Json]:
        positional = [(each, "positional-only") for each in arguments.posonlyargs]
        positional += [(each, "positional") for each in arguments.args]
        defaults = [None] * (len(positional) - len(arguments.defaults)) + list(arguments.defaults)
        rows: list[tuple[ast.arg | None, str, ast.expr | None]] = [
            *((each, role, default) for (each, role), default in zip(positional, defaults, strict=True)),
            (arguments.vararg, "var-positional", None),
            *(
                (each, "keyword-only", default)
                for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
            ),
            (arguments.kwarg, "var-keyword", None),
        ]
        return [self.parameter(each, role, default) for each, role, default in rows if each]

    def parameter(self, node: ast.arg, role: str, default: ast.expr | None) -> Json:
        dumped = {"kind": "Parameter", "span": self.span(node), "name": node.arg, "role": role}
        return dumped | {
            key: self.dump(part) for key, part in [("annotation", node.annotation), ("default", default)] if part
        }


def utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def records(**columns: list[Any]) -> list[Json]:
    rows = zip(*columns.values(), strict=True)
    return [{key: value for key, value in zip(columns, row, strict=True) if value is not None} for row in rows]


def constant(value: object) -> Json:
    """JSON cannot hold every value, so most are spelled out."""
    if value is ...:
        return {"kind": "Ellipsis", "value": None}
    if isinstance(value, bytes):
        return {"kind": "Bytes", "value": value.decode("latin-1")}
    if isinstance(value, complex):
        return {"kind": "Imaginary", "value": {"float": struct.pack(">d", value.imag).hex()}}
    if isinstance(value, float):
        return {"value": {"float": struct.pack(">d", value).hex()}}
    if isinstance(value, int) and not isinstance(value, bool):
        return {"value": {"int": f"{value:x}"}}
    return {"value": value}


def main() -> None:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(10_000)
    for source in json.load(sys.stdin):
        try:
            body = ast.parse(source).body
        except (SyntaxError, ValueError):
            print("null")
        else:
            print(json.dumps(Dumper(source).dump(body)))


if __name__ == "__main__":
    main()
