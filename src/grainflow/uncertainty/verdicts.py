"""What may be said of each parameter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from grainflow.tuning import TUNING
from grainflow.uncertainty.estimate import Estimate

Verdict = Literal["identified", "weak", "not identified", "fixed"]


@dataclass(frozen=True)
class Check:
    """A test of the model itself. It passes while `value` is at most `limit`."""

    name: str
    value: float
    limit: float
    meaning: str
    remedy: str

    @property
    def passed(self) -> bool:
        return self.value <= self.limit


@dataclass(frozen=True)
class Finding:
    """A parameter's value, its 95% interval and its verdict."""

    value: float
    interval: tuple[float, float]
    verdict: Verdict


def all_passed(checks: Iterable[Check]) -> bool:
    return all(check.passed for check in checks)


def judge(estimate: Estimate, names: Iterable[str], checks: Sequence[Check]) -> dict[str, Finding]:
    sound = all_passed(checks)
    findings = {}
    for name in names:
        value, (low, high) = estimate.values[name], estimate.interval(name)
        half_width = (high - low) / 2
        verdict: Verdict = "not identified"
        if name not in estimate.unknowns:
            verdict = "fixed"
        elif high >= estimate.unknowns[name].bounds[1]:
            pass  # the bound ends this interval, and the data do not
        elif sound and half_width <= TUNING.intervals.identified * abs(value):
            verdict = "identified"
        elif sound and half_width <= TUNING.intervals.weak * abs(value):
            verdict = "weak"
        findings[name] = Finding(value, (low, high), verdict)
    return findings
