"""Tests of whether a friction law, with the inputs as given, explains the flow at all.

A remedy names a cause only where the data point to it. Otherwise it says what was seen.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from grainflow.inverse.direct import Solved
from grainflow.inverse.outcome import Outcome
from grainflow.physics.flow import length
from grainflow.physics.laws import LinearFriction
from grainflow.uncertainty.evidence import Evidence, Prior
from grainflow.uncertainty.verdicts import Check

UNEXPLAINED = 0.15
_SURE = 3.0
"""Standard deviations by which the data must contradict an input before they are said to."""

_SURE_OF_WALLS = 2.0
"""Fewer, since walls can only brake, and faint ones already raise the curve by a tenth."""

_STRETCH = math.log(1.25)
_RISING = 0.1
_STRETCHED = {
    "frame_interval": "the time between fields to be {:.2g} times that given. Check "
    "--frame-interval: it is the time between fields, not between laser pulses",
    "velocity": "the velocities to be {:.2g} times those given. Check their unit and "
    "--pair-interval",
    "scale": "the accelerations to be {:.2g} times those given. Check the length scale, or the "
    "camera's rate if it sets both --pair-interval and --frame-interval",
}


def checks_of(outcomes: Sequence[Outcome], evidence: Evidence, inertial: np.ndarray) -> list[Check]:
    """The worst of each check over the runs, and one on the `evidence` of all together."""
    worst: dict[str, Check] = {}
    for check in (check for outcome in outcomes for check in checks_of_run(outcome)):
        worst[check.name] = max(check, worst.get(check.name, check), key=lambda c: c.value)
    checks = list(worst.values())
    if not all(check.passed for check in checks):
        return checks
    line = LinearFriction()
    slow, fast = line.at(evidence.best_fit(line))(np.percentile(inertial, [10, 90]))
    variety = Check(
        "range of friction",
        float(slow / (fast + 1e-12)),
        0.98,
        "friction at the 10th percentile of I over that at the 90th",
        "The flow shows one stress ratio, as a steady layer on a slope does, which is one point "
        "of the curve. Film a flow that speeds up and stops.",
    )
    return [*checks, variety]


def checks_of_run(outcome: Outcome) -> list[Check]:
    """In steps. Once one fails, the later ones would only show its consequences."""
    checks = []
    for step in _motion, setting_checks, _law, _inputs:
        checks += step(outcome)
        if not all(check.passed for check in checks):
            break
    return checks


def _motion(outcome: Outcome) -> Iterator[Check]:
    yield Check(
        "flow",
        1 - float(outcome.solved.flowing().mean()),
        0.99,
        "share of the grains that are at rest",
        "Grains at rest say nothing about the law. Record them while they flow.",
    )


def setting_checks(outcome: Outcome) -> Iterator[Check]:
    """Whether the velocities themselves are of a plane flow that gravity drives."""
    seen = outcome.solved.problem.seen
    ratio, error, crossing = seen.surface_motion
    yield _driving(outcome.solved)
    yield Check(
        "compressibility",
        abs(seen.expansion),
        0.08,
        "median divergence of the measured velocity, over the shear rate",
        f"The grains {'gain' if seen.expansion > 0 else 'lose'} area as they flow, by "
        f"{abs(seen.expansion):.0%} of the shear rate, which dense grains in a plane do not. They "
        "may cross the plane, as in an axisymmetric flow, which grainflow does not model.",
    )
    if len(seen.region.t) == 1:
        yield Check(
            "steadiness",
            crossing,
            0.3,
            "speed across the free surface over the whole speed there, in a single field",
            "A single field is fitted as a steady flow, and the surface of this one is moving. "
            "Give the fields before and after it too.",
        )
    elif math.isfinite(error):
        yield Check(
            "surface motion",
            _least(Prior(math.log(ratio), error / ratio)),
            math.log(1.4),
            "least logarithm of the free surface's speed over that of the grains on it",
            f"The free surface moves at {ratio:.2g} times the speed of the grains on it. Check "
            "--frame-interval, which is the time between fields, and the velocities' scale.",
        )


def _driving(solved: Solved) -> Check:
    gravity = solved.problem.constants.gravity
    velocity = np.hstack([frame.flow.velocity for frame in solved.frames])
    acceleration = np.hstack([frame.flow.acceleration for frame in solved.frames])
    speed = length(velocity).sum()
    descent = (gravity * velocity).sum() / speed
    braking = max(-(acceleration * velocity).sum() / speed, 0)
    return Check(
        "driving",
        -float(descent + braking * (descent > -_RISING)),
        -0.05,
        "minus the power that gravity and slowing give the grains, over their weight times speed",
        "The grains rise against gravity. Unless something pushes them, check --y-axis"
        f"{' and the sign of --slope' * bool(solved.problem.seen.slope)}. "
        "If v points against y, pass --flip-v."
        if descent < -_RISING
        else "Gravity, as given, does no net work on these grains. A moving wall may drive them, "
        "as in a drum or a shear cell, which grainflow does not model.",
    )


def _law(outcome: Outcome) -> Iterator[Check]:
    solved, seen = outcome.solved, outcome.solved.problem.seen
    yield Check(
        "withheld velocities",
        outcome.unexplained_velocity,
        0.08,
        "error beyond the noise on vectors withheld from training, over the typical speed",
        f"The nearest flow that obeys the law misses the velocities by "
        f"{outcome.unexplained_velocity:.0%} beyond their noise.",
    )
    yield Check(
        "force balance",
        outcome.imbalance(),
        0.05,
        "force that the network leaves unbalanced in flowing grains, over their weight",
        f"The law's stress leaves {outcome.imbalance():.0%} of the grains' weight unbalanced.",
    )
    yield Check(
        "law",
        solved.unexplained(90),
        UNEXPLAINED,
        "stress that the law misses, over mu p, at the 90th percentile of flowing grains",
        f"The law misses the stress by over {solved.unexplained(90):.0%} in a tenth of the flow, "
        "so friction is not a function of I alone here.",
    )
    tension = float((solved.gathered("stress")[0] < -0.005).mean())
    yield Check(
        "tension",
        tension,
        0.03,
        "share of the grains that would have to pull on each other",
        f"{tension:.0%} of the grains would have to pull on each other."
        + " Their free surface is beneath them: check --y-axis." * seen.overhanging,
    )


def _inputs(outcome: Outcome) -> Iterator[Check]:
    """Slips too large to mend without the user's word. Smaller ones are mended."""
    seen, tests = outcome.solved.problem.seen, outcome.solved.weighed.tests
    if math.isinf(seen.wall_gap):
        drag = tests["wall_drag"]
        yield Check(
            "wall drag",
            max(drag.mean - _SURE_OF_WALLS * drag.deviation, 0.0),
            0.01,
            "least drag of side walls that were not declared, as their friction times H / W",
            "Something brakes the grains as side walls would, with a friction of 0.2 at a gap of "
            f"{0.2 / max(drag.mean, 1e-9) * seen.scales.length:.2g}{' m' * seen.in_si}. "
            "Give the walls' --wall-gap and --wall-friction.",
        )
    yield Check(
        "tilt",
        math.degrees(_least(tests["slope"])),
        3.0,
        "least angle in degrees between gravity as given and as the forces need it",
        f"The forces need a slope of {math.degrees(seen.slope + tests['slope'].mean):.1f} degrees, "
        f"not {math.degrees(seen.slope):g}. Check the camera's tilt, and give --slope.",
    )
    worst = max(_STRETCHED, key=lambda name: _least(tests[name]))
    yield Check(
        "time base",
        _least(tests[worst]),
        _STRETCH,
        "least logarithm of the factor that the forces need on the time, speed or length",
        f"The forces need {_STRETCHED[worst].format(math.exp(min(tests[worst].mean, 9)))}.",
    )


def _least(tested: Prior) -> float:
    """The least size that the data allow."""
    return max(abs(tested.mean) - _SURE * tested.deviation, 0.0)
