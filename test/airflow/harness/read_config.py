"""Answer what Airflow's own parser makes of each pair of an airflow.cfg and environment variables."""

import functools
import os
import tempfile
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

from airflow import configuration
from exchange import serve


def read(case: dict[str, Any], settings: list[list[str]]) -> list[object]:
    """One value for each `[section, key, getter]`, or "refused"."""
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, case["env"]):
        path = Path(folder, "airflow.cfg")
        path.write_bytes(case["cfg"].encode())
        parser = configuration.AirflowConfigParser()
        try:
            parser.read(path)
        except Exception:
            return ["refused"] * len(settings)
        return [value_of(parser, *setting) for setting in settings]


def value_of(parser: Any, section: str, key: str, getter: str) -> object:
    try:
        return getattr(parser, getter)(section, key)
    except Exception:
        return "refused"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # Each new parser would read the YAML that describes every setting.
    configuration.retrieve_configuration_description = functools.cache(configuration.retrieve_configuration_description)
    serve(lambda request: [read(case, request["settings"]) for case in request["cases"]])
