"""Asks a DAG's timetable for its runs, one after another, as the scheduler does."""

import importlib
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

import time_machine
from exchange import serve

AFTER_DUE = 3


def as_the_scheduler_sees_it(source: str) -> Any:
    namespace: dict[str, Any] = {}
    exec(source, namespace)
    namespace["dag"].validate()
    module = importlib.import_module("airflow.serialization.serialized_objects")
    codec = getattr(module, "DagSerialization", None) or module.SerializedDAG
    return codec.from_dict(codec.to_dict(namespace["dag"]))


def run_after(dag: Any, last: Any) -> Any:
    if hasattr(dag.timetable, "next_dagrun_info_v2"):
        return dag.next_dagrun_info(last_automated_run_info=last)
    return dag.next_dagrun_info(last and last.data_interval)


def runs_of(dag: Any, now: datetime, clock: Any) -> Iterator[Any]:
    """Those that are due and a few more, for each of which the clock moves on."""
    last, later = None, 0
    while later < AFTER_DUE:
        run = run_after(dag, last)
        # Across some clock changes a timetable goes round in a circle, and the scheduler with it.
        if run is None or (last and run.run_after <= last.run_after):
            return
        yield run
        if run.run_after > now:
            later += 1
        clock.move_to(max(now, run.run_after).timestamp() + 0.001)
        last = run


def milliseconds(moment: datetime) -> int:
    return round(moment.timestamp() * 1000)


def answer_one(case: dict[str, Any]) -> dict[str, Any]:
    now = datetime.fromtimestamp(case["now"] / 1000, timezone.utc)
    with time_machine.travel(now.timestamp(), tick=False) as clock:
        try:
            dag = as_the_scheduler_sees_it(case["source"])
        except Exception as error:
            return {"error": repr(error)}
        runs = []
        for run in runs_of(dag, now, clock):
            times = (run.run_after, run.logical_date, run.data_interval.start, run.data_interval.end)
            runs.append([milliseconds(moment) for moment in times])
            if len(runs) == case["maxRuns"]:
                break
        return {"runs": runs}


if __name__ == "__main__":
    importlib.import_module("airflow.models")
    serve(lambda cases: [answer_one(case) for case in cases])
