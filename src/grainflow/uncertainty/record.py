"""The part of result.json that every kind of result shares."""

from typing import Any

from grainflow.store.schema import CheckEntry, FindingEntry, SharedRecord, pick
from grainflow.uncertainty.result import Result
from grainflow.uncertainty.verdicts import Check, Finding


def store_findings(findings: dict[str, Finding], converged: bool = True) -> dict[str, FindingEntry]:
    entries: dict[str, FindingEntry] = {}
    for name, found in findings.items():
        value = found.value if converged else None
        entries[name] = {"value": value, "interval": list(found.interval), "verdict": found.verdict}
        if not converged:
            entries[name]["last_estimate"] = found.value
    return entries


def findings_from(entries: dict[str, Any]) -> dict[str, Finding]:
    return {
        name: Finding(
            entry.get("last_estimate", entry["value"]), tuple(entry["interval"]), entry["verdict"]
        )
        for name, entry in entries.items()
    }


def store_shared(result: Result) -> SharedRecord:
    return {
        "summary": result.headline(),
        "parameters": store_findings(result.parameters, result.converged),
        "checks": [pick(CheckEntry, check) for check in result.checks],
        "seed": result.settings.get("seed"),
        "converged": result.converged,
        "advice": result.advice,
        "correlations": result.correlations,
        "settings": result.settings,
        "input_hash": result.input_hash,
        "reading": result.reading,
        "tuning": result.tuning,
    }


def restore_shared(record: Any) -> dict[str, Any]:
    """The fields of a `Result`."""
    checks = [
        Check(entry["name"], entry["value"], entry["limit"], entry["meaning"], entry["remedy"])
        for entry in record["checks"]
    ]
    plain = "converged advice correlations settings input_hash reading tuning"
    restored = {"parameters": findings_from(record["parameters"]), "checks": checks}
    return restored | {name: record[name] for name in plain.split()}
