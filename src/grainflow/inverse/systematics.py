"""Errors that every frame shares, and that no part of the data can test."""

import numpy as np

from grainflow.inverse.direct import SMOOTH_CHANGES
from grainflow.inverse.frames import NODES
from grainflow.inverse.outcome import Outcome
from grainflow.inverse.priors import HIDDEN_TILT, SLIPS
from grainflow.uncertainty.evidence import Evidence

# One standard deviation each.
_LEVEL, _BEND = 0.006, 0.007
_INERTIAL_PER_ROOT_CELL, _FAST_END_PER_ROOT_CELL = 0.15, 0.2
_UNOUTLINED = 2
"""A mask gives a thin layer's depth to a cell, as a grid this much coarser would."""

_FEEDBACK = 0.5
_UNCORRECTED = 0.1
"""The share of a slip that stays in a network which first trained with it."""

_LOCAL_LAW, _LOCAL_LAW_AT_REST, _CREEPING = 0.002, 0.008, 0.19
"""In mu: how far real grains depart from their curve in another apparatus, and how much further as
I falls from `_CREEPING` to 0, where creep hides mu_s."""

_FASTEST = 2.0
"""Times the 90th percentile of I. The fast end's error grows no further."""

_NUDGE = 0.01


def with_systematics(outcome: Outcome) -> Evidence:
    """A run's evidence, with the errors of the method and of the inputs that only rescale I."""
    solved, problem = outcome.solved, outcome.solved.problem
    law, evidence, stated = problem.unknowns.law, solved.weighed.evidence, problem.deviations
    fitted, on_curve = law.at(solved.values), evidence.on_curve
    mu, trained = np.asarray(fitted(NODES)), np.asarray(law.at(outcome.trained_with)(NODES))
    per_level = on_curve @ mu
    rise = (np.asarray(fitted(NODES * (1 + _NUDGE))) - mu) / _NUDGE
    per_inertial = on_curve @ rise
    per_fast_end = on_curve @ (rise * np.minimum(NODES / solved.visited((90,)), _FASTEST))
    # A wrong length and a wrong time look alike in the forces, but move I in opposite ways.
    length_or_time = np.hypot(stated["scale"], solved.values["scale"]) / 2
    resolution = problem.seen.region.spacing * (1 if problem.seen.outlined else _UNOUTLINED)
    slow = np.maximum(1 - NODES / _CREEPING, 0) ** 3
    of_depths = problem.seen.region.spacing * (1 if problem.seen.surface_given else _UNOUTLINED)
    continuum = 1 - solved.weighed.granular
    return evidence.with_errors(
        {
            "method": _LEVEL * per_level,
            "local_law": solved.weighed.granular
            * on_curve
            @ (_LOCAL_LAW + _LOCAL_LAW_AT_REST * slow),
            # A grid smooths shear layers, and so misjudges I.
            "grid": _INERTIAL_PER_ROOT_CELL * resolution**0.5 * per_inertial,
            # Most of all where I is large. Real grains' own scatter there is far larger.
            "thin_layers": _FAST_END_PER_ROOT_CELL * of_depths**0.5 * continuum * per_fast_end,
            "bend": _BEND * continuum * _bend(on_curve, mu, solved.visited((90,))),
            # The network bends noisy velocities toward the law that it was trained with.
            "network": _FEEDBACK * on_curve @ (trained - mu),
            "correction": _UNCORRECTED * _as_curve(evidence, solved.values),
            "hidden_tilt": _as_curve(evidence, {"slope": HIDDEN_TILT * solved.weighed.slipped}),
            "underfit": outcome.LEVEL_PER_UNDERFIT * outcome.unexplained_velocity * per_level,
            "grain_diameter": stated["grain_diameter"] * per_inertial,
            "packing": -stated["packing"] / 2 * per_inertial,
            "length_or_time": length_or_time * per_inertial,
        }
    )


def _as_curve(evidence: Evidence, values: dict[str, float]) -> np.ndarray:
    """The part of the slips' corrections that a change of the curve could have made instead."""
    measured = np.asarray(evidence.blocks) >= 0
    corrected = measured * sum(values.get(name, 0) * evidence.nuisances[name] for name in SLIPS)
    curves = evidence.on_curve @ SMOOTH_CHANGES
    return curves @ np.linalg.lstsq(curves, corrected)[0]


def _bend(on_curve: np.ndarray, mu: np.ndarray, fast_end: np.ndarray) -> np.ndarray:
    """The change from a unit bend of the curve over the observed I, less any level and rise."""
    along = NODES / (NODES + fast_end)
    shapes = (
        on_curve @ (mu * [1 + 0 * along, along, np.cos(3 * np.pi * np.minimum(along, 2 / 3))]).T
    )
    return shapes[:, 2] - shapes[:, :2] @ np.linalg.lstsq(shapes[:, :2], shapes[:, 2])[0]
