"""Runs programs, and prints the `repr` of each one's last expression, or `raises NAME`.

Reads a JSON list from stdin. Each item maps file names to their texts, and `dags/dag.py` is run.
Writes one line of JSON for each: the result, or null when the program needs a package that is not installed.
"""

import ast
import json
import os
import sys
import tempfile
import types
import warnings
from pathlib import Path

ENTRY = "dags/dag.py"


def evaluate(source: str, file: Path) -> str | None:
    tree = ast.parse(source)
    last = tree.body.pop()
    assert isinstance(last, ast.Expr)
    module = sys.modules["dag"] = types.ModuleType("dag")
    module.__file__ = str(file)
    try:
        exec(compile(tree, file, "exec"), vars(module))
        return repr(eval(compile(ast.Expression(last.value), file, "eval"), vars(module)))
    except ModuleNotFoundError:
        return None
    except Exception as error:
        return f"raises {type(error).__name__}"


def run(files: dict[str, str]) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        search_path, working_folder = sys.path[:], Path.cwd()
        sys.path.append(str(Path(folder, ENTRY).parent))
        os.chdir(folder)
        try:
            return evaluate(files[ENTRY], Path(folder, ENTRY))
        finally:
            os.chdir(working_folder)
            sys.path[:] = search_path
            if len(files) > 1:
                forget_modules(folder)


def forget_modules(folder: str) -> None:
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", "")).startswith(folder):
            del sys.modules[name]


def main() -> None:
    warnings.simplefilter("ignore")
    sys.dont_write_bytecode = True
    for files in json.load(sys.stdin):
        print(json.dumps(run(files)))


if __name__ == "__main__":
    main()
