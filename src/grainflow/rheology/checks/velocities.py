"""Checks on the velocities themselves."""

import math
from collections.abc import Iterator

import numpy as np

from grainflow.physics.fields import length
from grainflow.rheology.checks.inputs import least_size
from grainflow.rheology.network.recipe import TrainedRun
from grainflow.rheology.stress.solve import StressSolution
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import Prior
from grainflow.uncertainty.verdicts import Check

_LIMITS = TUNING.checks


def check_motion(run: TrainedRun) -> Iterator[Check]:
    yield Check(
        "flow",
        1 - float(run.solution.flowing.mean()),
        _LIMITS.flow,
        "share of the grains that are at rest",
        "Grains at rest say nothing about the law. Record them while they flow.",
    )


def check_setting(run: TrainedRun) -> Iterator[Check]:
    """Whether the velocities themselves are of a plane flow that gravity drives."""
    observations = run.solution.problem.observations
    ratio, error, crossing = observations.surface_motion
    yield _check_driving(run.solution)
    yield Check(
        "compressibility",
        abs(observations.expansion),
        _LIMITS.compressibility,
        "median divergence of the measured velocity, over the shear rate",
        f"The grains {'gain' if observations.expansion > 0 else 'lose'} area as they flow, by "
        f"{abs(observations.expansion):.0%} of the shear rate, which dense grains in a plane do "
        "not. They may cross the plane, as in an axisymmetric flow, which grainflow does not "
        "model yet.",
    )
    if len(observations.region.t) == 1:
        yield Check(
            "steadiness",
            crossing,
            _LIMITS.steadiness,
            "speed across the free surface over the whole speed there, in a single field",
            "A single field is fitted as a steady flow, and the surface of this one is moving. "
            "Give the fields before and after it too.",
        )
    elif math.isfinite(error):
        yield Check(
            "surface motion",
            least_size(Prior(math.log(ratio), error / ratio)),
            math.log(_LIMITS.surface_motion),
            "least logarithm of the free surface's speed over that of the grains on it",
            f"The free surface moves at {ratio:.2g} times the speed of the grains on it. Check "
            "--frame-interval, which is the time between fields, and the velocities' scale.",
        )


def _check_driving(solution: StressSolution) -> Check:
    gravity = solution.problem.conditions.gravity
    velocity = np.hstack([frame.flow.velocity for frame in solution.frames])
    acceleration = np.hstack([frame.flow.acceleration for frame in solution.frames])
    speed = length(velocity).sum()
    descent = (gravity * velocity).sum() / speed
    braking = max(-(acceleration * velocity).sum() / speed, 0)
    return Check(
        "driving",
        -float(descent + braking * (descent > -_LIMITS.rising)),
        _LIMITS.driving,
        "minus the power that gravity and slowing give the grains, over their weight times speed",
        "The grains rise against gravity. Unless something pushes them, check --y-axis"
        f"{' and the sign of --slope' * bool(solution.problem.observations.apparatus.slope)}. "
        "If v points against y, pass --flip-v."
        if descent < -_LIMITS.rising
        else "Gravity, as given, does no net work on these grains. A moving wall may drive them, "
        "so give --drum, or a shear cell's --lid-pressure and --lid-stress. For a layer that is "
        "level in the picture, give --slope.",
    )
