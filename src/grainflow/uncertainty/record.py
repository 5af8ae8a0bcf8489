"""The part of result.json that every kind of result shares."""

from dataclasses import asdict
from typing import Any

from grainflow.uncertainty.summary import Answer
from grainflow.uncertainty.verdicts import Check, Finding

_AS_THEY_ARE = ("converged", "advice", "correlations", "settings", "input_hash", "reading")


def record_of(answer: Answer) -> dict[str, Any]:
    parameters = {name: asdict(found) for name, found in answer.parameters.items()}
    for entry in () if answer.converged else parameters.values():
        entry |= {"value": None, "last_estimate": entry["value"]}
    return {
        "summary": answer.headline(),
        "parameters": parameters,
        "checks": [asdict(check) | {"passed": check.passed} for check in answer.checks],
        "seed": answer.settings.get("seed"),
    } | {name: getattr(answer, name) for name in _AS_THEY_ARE}


def findings_from(entries: dict[str, Any]) -> dict[str, Finding]:
    return {
        name: Finding(
            entry.get("last_estimate", entry["value"]), tuple(entry["interval"]), entry["verdict"]
        )
        for name, entry in entries.items()
    }


def fields_from(record: dict[str, Any]) -> dict[str, Any]:
    parameters = findings_from(record["parameters"])
    checks = [
        Check(**{k: v for k, v in entry.items() if k != "passed"}) for entry in record["checks"]
    ]
    return {"parameters": parameters, "checks": checks} | {
        name: record[name] for name in _AS_THEY_ARE
    }
