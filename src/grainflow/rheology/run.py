"""What any kind of run hands on, once its stress is known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from grainflow.rheology.budget.joint import Evidence
from grainflow.rheology.result.runs import FittedRun
from grainflow.uncertainty.curve_residuals import CurveResiduals
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.verdicts import Check


@dataclass(frozen=True)
class SolvedRun:
    evidence: Evidence
    checks: list[Check]
    summarise: Callable[[Estimate, int], FittedRun]
    """From the joint estimate, and its own place among the runs."""

    group: Group


@dataclass(frozen=True, eq=False)
class Group:
    """What the runs of one kind, fields or layers, have in common."""

    estimate: Callable[[CurveResiduals], Estimate]
    """The answer, from residuals that hold theirs."""

    converged: Callable[[bool], bool]
    """From whether every check passed."""

    remedy: str
    check_range: Callable[[CurveResiduals, Any], Sequence[Check]]
    """Whether they hold more than one point of the curve, from those residuals and their I."""

    shown: dict[str, Any] = field(default_factory=dict)
    """Fields of the result that only this kind fills."""
