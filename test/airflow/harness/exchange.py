"""The harness's side of `runHarness`: a request comes in one JSON file and the answer leaves in another."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def serve(answer: Callable[[Any], object]) -> None:
    request_file, answer_file = map(Path, sys.argv[1:])
    request = json.loads(request_file.read_text(encoding="utf-8"))
    answer_file.write_text(json.dumps(answer(request)), encoding="utf-8")
