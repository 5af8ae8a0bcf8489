"""Tests of whether a friction law explains the flow at all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from grainflow.inverse.frames import Column
from grainflow.inverse.outcome import Outcome
from grainflow.physics.flow import length
from grainflow.physics.laws import LinearFriction
from grainflow.physics.parameters import Unknown
from grainflow.uncertainty.evidence import Evidence
from grainflow.uncertainty.verdicts import Check

UNEXPLAINED = 0.15
_CONDITIONS = "Check --y-axis, --slope, --frame-interval and the length scale"


def checks_of(outcomes: Sequence[Outcome], evidence: Evidence, inertial: np.ndarray) -> list[Check]:
    """The worst of each check over the runs, and one on the `evidence` of all together."""
    worst: dict[str, Check] = {}
    for check in (check for outcome in outcomes for check in _of_one_run(outcome)):
        worst[check.name] = max(check, worst.get(check.name, check), key=lambda c: c.value)
    checks = list(worst.values())
    if any(outcome.solved.idle for outcome in outcomes):
        return checks
    line = LinearFriction()
    slow, fast = line.at(evidence.best_fit(line))(np.percentile(inertial, [10, 90]))
    variety = Check(
        "range of friction",
        float(slow / (fast + 1e-12)),
        0.98,
        "friction at the 10th percentile of I over that at the 90th",
        "The flow holds one stress ratio, as a steady layer on a slope does, which is one point "
        "of the curve. Add runs at other slopes, or film a flow that speeds up and stops.",
    )
    return [*checks, variety]


def _of_one_run(outcome: Outcome) -> list[Check]:
    solved = outcome.solved
    motion = Check(
        "flow",
        1 - float(solved.flowing().mean()),
        0.99,
        "share of the grains that are at rest",
        "Grains at rest say nothing about the law. Record them while they flow.",
    )
    if solved.idle:
        return [motion]
    frames, (pressure, xx, xy) = solved.frames, solved.gathered("stress")
    sx, sy = solved.gathered("direction")
    divergence = np.concatenate([frame.flow.divergence for frame in frames])
    return [
        motion,
        Check(
            "withheld velocities",
            outcome.unexplained_velocity,
            0.05,
            "error beyond the noise on vectors withheld from training, over the typical speed",
            f"No flow that obeys the law fits these velocities. {_CONDITIONS}.",
        ),
        Check(
            "force balance",
            outcome.imbalance(),
            0.05,
            "force that the network leaves unbalanced in flowing grains, over their weight",
            f"The stresses of a friction law cannot carry this flow. {_CONDITIONS}.",
        ),
        Check(
            "law",
            solved.unexplained(90),
            UNEXPLAINED,
            "stress that the law misses, over mu p, at the 90th percentile of flowing grains",
            f"Friction is not a function of I alone here; the flow may be viscous. {_CONDITIONS}.",
        ),
        Check(
            "alignment",
            solved.typical(np.degrees(np.arctan2(xx * sy - xy * sx, xx * sx + xy * sy)) / 2),
            1.0,
            "angle in degrees between the axes of stress and of strain rate",
            f"The stress does not follow the shear, as the law needs. {_CONDITIONS}.",
        ),
        Check(
            "compressibility",
            solved.typical(divergence / solved.gathered("shear_rate")),
            0.1,
            "divergence of the velocity over the shear rate",
            "The grains dilate or leave the plane. Use --exclude on loose regions, and check "
            "that x and y have the same scale.",
        ),
        Check(
            "tension",
            float((pressure < -0.005).mean()),
            0.03,
            "share of the grains that would have to pull on each other",
            "Gravity probably points the other way. Check --y-axis.",
        ),
        Check(
            "time base",
            _inertia_mismatch(outcome),
            0.3,
            "least correction to the accelerations that the forces demand, as a share",
            "Check --frame-interval: it is the time between fields, not between laser pulses.",
        ),
    ]


def _inertia_mismatch(outcome: Outcome) -> float:
    """How far from one the factor on either part of the acceleration has to be."""
    solved = outcome.solved
    (evidence, columns), law = solved.unweighted, solved.problem.unknowns.law
    local = np.hstack([frame.flow.dt[:2] for frame in solved.frames])
    whole = np.hstack([frame.flow.acceleration for frame in solved.frames])
    sizes = {Column.UNSTEADINESS: length(local), Column.CONVECTION: length(whole - local)}
    parts = {
        part.name: (Unknown(0.0, (-20.0, 20.0)), columns[part])
        for part, size in sizes.items()
        if size[solved.flowing()].mean() > 0.01  # less is the network's own noise
    }
    found = replace(evidence, extras={**evidence.extras, **parts}).estimate(law, solved.values)
    return max([0.0, *(max(low, -high) for low, high in map(found.interval, parts))])
