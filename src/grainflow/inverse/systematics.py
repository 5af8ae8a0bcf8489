"""Errors that every frame shares, which no resampling of frames can show."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from grainflow.inverse.frames import NODES, Column
from grainflow.inverse.outcome import Outcome
from grainflow.uncertainty.evidence import Evidence

# One standard deviation each. benchmarks/coverage.py tests them against known answers.
_LEVEL, _LEVEL_PER_NOISE, _LEVEL_PER_MISFIT = 0.006, 0.12, 0.4
_RISE, _RISE_PER_NOISE, _RISE_PER_MISFIT, _RISE_PER_CELL = 0.016, 0.2, 1.0, 0.2
_BEND, _BEND_PER_CELL = 0.007, 0.17
_SURFACE_PRESSURE = 0.1
_FEEDBACK = 0.5


def with_systematics(outcome: Outcome, stated: Mapping[str, float]) -> Evidence:
    """The evidence, with the errors of the method and those `stated` by the user.

    `stated` holds standard deviations: relative ones, but absolute for wall_friction and slope.
    """
    solved, seen = outcome.solved, outcome.solved.problem.seen
    law, column = solved.problem.unknowns.law, solved.columns
    fitted, on_curve = law.at(solved.values), solved.evidence.on_curve
    mu = np.asarray(fitted(NODES))
    per_log_inertial = on_curve @ (np.asarray(fitted(NODES * 1.01)) - mu) / 0.01
    inertia = column[Column.UNSTEADINESS] + column[Column.CONVECTION]
    side_walls = solved.values["wall_friction"] * column[Column.WALL_FRICTION]
    noise, misfit = seen.noise / seen.speed, solved.unexplained(50)
    level = np.linalg.norm([_LEVEL, _LEVEL_PER_NOISE * noise, _LEVEL_PER_MISFIT * misfit])
    coarseness = _RISE_PER_CELL * seen.region.spacing
    rise = np.linalg.norm([_RISE, _RISE_PER_NOISE * noise, _RISE_PER_MISFIT * misfit, coarseness])
    # From 0 at I = 0 through 1/2 at the fast end of the flow to 1, as friction laws go.
    along = NODES / (NODES + solved.visited((90,)))
    shapes = (
        on_curve
        @ (mu * [1 + 0 * along, along - 0.1, np.cos(3 * np.pi * np.minimum(along, 2 / 3))]).T
    )
    # Only the bend that is neither a level nor a rise, or those would count twice.
    bend = shapes[:, 2] - shapes[:, :2] @ np.linalg.lstsq(shapes[:, :2], shapes[:, 2])[0]
    errors = {
        "level": level * shapes[:, 0],
        "rise": rise * shapes[:, 1],  # a grid smooths shear layers, and so misjudges I
        "bend": max(_BEND, _BEND_PER_CELL * seen.region.spacing) * bend,
        "surface": _SURFACE_PRESSURE
        * min(seen.surface_doubt, 0.006)
        * column[Column.SURFACE_PRESSURE],
        # The network bends noisy velocities toward the law that it was trained with.
        "network": _FEEDBACK * on_curve @ (np.asarray(law.at(outcome.trained_with)(NODES)) - mu),
        "underfit": outcome.LEVEL_PER_UNDERFIT * outcome.unexplained_velocity * shapes[:, 0],
    }
    responses = {
        "grain_diameter": per_log_inertial,
        "packing": -per_log_inertial / 2,
        "scale": inertia - per_log_inertial / 2 + side_walls,
        "frame_interval": -column[Column.UNSTEADINESS],
        "wall_gap": -side_walls,
        "wall_friction": column[Column.WALL_FRICTION],
        "slope": column[Column.TILT],
    }
    errors |= {name: deviation * responses[name] for name, deviation in stated.items()}
    return replace(solved.evidence, systematic=errors)
