"""Checks of the stated conditions against the forces."""

import math
from collections.abc import Iterator

from grainflow.rheology.network.recipe import TrainedRun
from grainflow.rheology.stress.priors import testable_inputs
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import Prior
from grainflow.uncertainty.verdicts import Check

_LIMITS = TUNING.checks
_STRETCHED = {
    "frame_interval": "the time between fields to be {:.2g} times that given. Check "
    "--frame-interval: it is the time between fields, not between laser pulses",
    "velocity": "the velocities to be {:.2g} times those given. Check their unit and "
    "--pair-interval",
    "scale": "the accelerations to be {:.2g} times those given. Check the length scale, or the "
    "camera's rate if it sets both --pair-interval and --frame-interval",
}


def check_inputs(run: TrainedRun) -> Iterator[Check]:
    """Slips too large to mend without the user's word. Smaller ones are mended."""
    observations, tests = run.solution.problem.observations, run.solution.posterior.tests
    if not testable_inputs(run.solution.problem):
        return
    if not observations.apparatus.side_walls:
        drag = tests["wall_drag"]
        gap = 0.2 / max(drag.mean, 1e-9) * observations.scales.length
        sure = _LIMITS.sure_of_outlined_walls if observations.outlined else _LIMITS.sure_of_walls
        yield Check(
            "wall drag",
            max(drag.mean - sure * drag.deviation, 0.0),
            _LIMITS.wall_drag,
            "least drag of side walls that were not declared, as their friction times H / W",
            "Something brakes the grains as side walls would, with a friction of 0.2 at a gap of "
            f"{gap:.2g}{' m' * observations.in_si}. "
            "Give the walls' --wall-gap and --wall-friction.",
        )
    given = math.degrees(observations.apparatus.slope)
    yield Check(
        "tilt",
        math.degrees(least_size(tests["slope"])),
        _LIMITS.tilt,
        "least angle in degrees between gravity as given and as the forces need it",
        f"The forces need a slope of {given + math.degrees(tests['slope'].mean):.1f} degrees, "
        f"not {given:g}. Check the camera's tilt, and give --slope.",
    )
    worst = max(_STRETCHED, key=lambda name: least_size(tests[name]))
    yield Check(
        "time base",
        least_size(tests[worst]),
        math.log(_LIMITS.time_base),
        "least logarithm of the factor that the forces need on the time, speed or length",
        f"The forces need {_STRETCHED[worst].format(math.exp(min(tests[worst].mean, 9)))}.",
    )


def least_size(tested: Prior) -> float:
    """The least size that the data allow."""
    return max(abs(tested.mean) - _LIMITS.sure * tested.deviation, 0.0)
