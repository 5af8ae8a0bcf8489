"""The order of the checks, and those on all runs together."""

from collections.abc import Sequence

import numpy as np

from grainflow.physics.laws.linear import LinearFriction
from grainflow.rheology.budget.joint import Spread
from grainflow.rheology.checks.inputs import check_inputs
from grainflow.rheology.checks.law import check_law
from grainflow.rheology.checks.velocities import check_motion, check_setting
from grainflow.rheology.network.recipe import TrainedRun
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals
from grainflow.uncertainty.verdicts import Check, all_passed

_LIMITS = TUNING.checks


def check_run(run: TrainedRun) -> list[Check]:
    """In steps. Once one fails, the later ones would only show its consequences."""
    checks = []
    for step in check_motion, check_setting, check_law, check_inputs:
        checks += step(run)
        if not all_passed(checks):
            break
    return checks


def worst_of(runs: Sequence[Sequence[Check]]) -> list[Check]:
    """Each check, from the run in which it fares worst."""
    worst: dict[str, Check] = {}
    for check in (check for checks in runs for check in checks):
        worst[check.name] = max(check, worst.get(check.name, check), key=lambda one: one.value)
    return list(worst.values())


def check_range(residuals: CurveResiduals, inertial: np.ndarray) -> Check:
    line = LinearFriction()
    slow, fast = line.at(residuals.minimise(line))(np.percentile(inertial, [10, 90]))
    return Check(
        "range of friction",
        float(slow / (fast + 1e-12)),
        _LIMITS.range_of_friction,
        "friction at the 10th percentile of I over that at the 90th",
        "The flow shows one stress ratio, as a steady layer on a slope does, which is one point "
        "of the curve. Film a flow that speeds up and stops.",
    )


def check_agreement(spread: Spread) -> Check:
    levels = ", ".join(f"{gap:+.0%}" for gap in spread.gaps.mean(1))
    return Check(
        "agreement of the runs",
        float(np.abs(spread.gaps / spread.errors).max()),
        _LIMITS.agreement,
        "largest gap between a run's own curve and the joint one, in its standard deviations",
        f"The runs do not follow one curve: their own lie {levels} from the joint one. They are "
        "of different materials, or a condition differs between them. Fit them one by one.",
    )
