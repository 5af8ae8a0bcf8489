"""Brings the result.json of any released format to the present one, a version at a time."""

from collections.abc import Callable
from typing import Any

from grainflow.store.schema import FORMAT_VERSION

type Record = dict[str, Any]


def _from_1(record: Record) -> Record:
    """A fit only counted its runs, and kept no assumptions and no error budget."""
    if record["kind"] != "rheology":
        return record
    run = {"data": "", "conditions": {}, "deviations": {}, "parameters": {}, "estimated": {}}
    runs = [run | {"granular": None, "packing": None} for _ in range(record["runs"])]
    return record | {"runs": runs, "assumptions": [], "error_budget": []}


def _from_2(record: Record) -> Record:
    """No result said what reading had dropped, nor the constants that it was made with."""
    return {"reading": [], "tuning": {}} | record


def _from_3(record: Record) -> Record:
    """A fit kept no velocity profiles, and did not try other values of I0."""
    return record | ({"fixed_I0": None, "profiles": None} if record["kind"] == "rheology" else {})


def _from_4(record: Record) -> Record:
    """No run said whether it showed creep, and no mixture had a band or samples."""
    if record["kind"] != "rheology":
        return dict.fromkeys(("degree_band", "rsd", "rsd_band")) | record
    return record | {"runs": [{"creep": None} | run for run in record["runs"]]}


_STEPS: dict[int, Callable[[Record], Record]] = {1: _from_1, 2: _from_2, 3: _from_3, 4: _from_4}


def migrate(record: Record) -> Record:
    for version in range(record["format_version"], FORMAT_VERSION):
        record = _STEPS[version](record) | {"format_version": version + 1}
    return record
