"""Errors that every frame shares, and that no part of the data can test."""

from dataclasses import replace

import numpy as np

from grainflow.physics.laws import Law
from grainflow.rheology.departures import SLIPS
from grainflow.rheology.network.recipe import Recipe, TrainedRun
from grainflow.rheology.stress.frame import CURVE_NODES
from grainflow.rheology.stress.reduction import SMOOTH_CHANGES
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals

_TUNING = TUNING.budget
_STEP = 0.01
"""In the logarithm of I, for the curve's slope."""


def add_systematic_errors(run: TrainedRun, recipe: Recipe) -> CurveResiduals:
    """A run's residuals, with the errors of the method and of the inputs that only rescale I.

    Each is one standard deviation of the curve, delta mu(nodes), and changes the residuals by
    C delta mu. A relative error e in I is delta mu = e I dmu/dI.
    """
    solution, problem = run.solution, run.solution.problem
    posterior, stated, flow = solution.posterior, problem.deviations, problem.observations
    residuals, granular = posterior.residuals, posterior.granular
    mu = np.asarray(solution.law(CURVE_NODES))
    trained = np.asarray(solution.law.at(run.trained_with)(CURVE_NODES))
    rise = rise_of(solution.law)
    fast_end = solution.inertial_percentiles([90])
    fast = np.minimum(CURVE_NODES / fast_end, _TUNING.fastest)
    resolution = flow.region.spacing * (1 if flow.outlined else _TUNING.unoutlined)
    of_depths = flow.region.spacing * (1 if flow.surface.given else _TUNING.unoutlined)
    in_drum = bool(flow.apparatus.drum)
    of_curve = errors_of_level(mu, granular) | {
        # A grid smooths shear layers, and so misjudges I.
        "grid": _TUNING.grid * resolution**0.5 * rise,
        # Most of all where I is large. Real grains' own scatter there is far larger.
        "thin_layers": _TUNING.thin_layers * of_depths**0.5 * (1 - granular) * rise * fast,
        # A picture shows the highest grains across the gap, and most so where they are fast.
        "silhouette": _TUNING.silhouette * flow.pictured * rise * np.minimum(fast, 1),
        "agitation": granular * in_drum * error_of_agitation(rise, fast_end),
        # The network bends noisy velocities toward the law that it was trained with.
        "network": _TUNING.feedback * (trained - mu),
        "underfit": recipe.level_per_misfit * run.unexplained_velocity * mu,
        "parts_speed": flow.scatter.speed * rise,
        "grain_diameter": stated["grain_diameter"] * rise,
        "packing": -stated["packing"] / 2 * rise,
        # A wrong length and a wrong time look alike in the forces, but move I in opposite ways.
        "length_or_time": np.hypot(stated["scale"], solution.values["scale"]) / 2 * rise,
    }
    tilt = np.radians(TUNING.slips.hidden_tilt) * posterior.slipped
    errors = {name: residuals.on_curve @ change for name, change in of_curve.items()} | {
        "bend": _TUNING.bend * (1 - granular) * _bend(residuals.on_curve, mu, fast_end),
        "correction": _TUNING.uncorrected * _mimic_by_curve(residuals, solution.values),
        "parts_slope": _mimic_by_curve(residuals, {"slope": flow.scatter.slope}),
        "hidden_tilt": _mimic_by_curve(residuals, {"slope": tilt}),
    }
    return replace(residuals, systematic={**residuals.systematic, **errors})


def rise_of(law: Law) -> np.ndarray:
    """I dmu/dI at the `CURVE_NODES`."""
    return np.asarray(law(CURVE_NODES * (1 + _STEP)) - law(CURVE_NODES)) / _STEP


def error_of_agitation(rise: np.ndarray, fast_end: np.ndarray) -> np.ndarray:
    """In steady flow the fastest grains are the few beside a surface or a lid, and no continuum."""
    return _TUNING.agitation * rise * np.minimum(CURVE_NODES / fast_end, 1)


def errors_of_level(mu: np.ndarray, granular: float) -> dict[str, np.ndarray]:
    """At the `CURVE_NODES`: those that remain in any apparatus, however good the data."""
    slow = np.maximum(1 - CURVE_NODES / _TUNING.creeping, 0) ** 3
    return {
        "method": _TUNING.level * mu,
        "local_law": granular * (_TUNING.local_law + _TUNING.local_law_at_rest * slow),
    }


def _mimic_by_curve(residuals: CurveResiduals, slips: dict[str, float]) -> np.ndarray:
    """The part of these slips' effect that a smooth change of the curve could have had instead."""
    effect = sum(slips.get(name, 0) * residuals.nuisances[name] for name in SLIPS)
    curves = residuals.on_curve @ SMOOTH_CHANGES
    return curves @ np.linalg.lstsq(curves, residuals.measured * effect)[0]


def _bend(on_curve: np.ndarray, mu: np.ndarray, fast_end: np.ndarray) -> np.ndarray:
    """The change from a unit bend of the curve over the observed I, less any level and rise."""
    along = CURVE_NODES / (CURVE_NODES + fast_end)
    wave = np.cos(3 * np.pi * np.minimum(along, 2 / 3))
    straight, bend = on_curve @ np.transpose([mu, mu * along]), on_curve @ (mu * wave)
    return bend - straight @ np.linalg.lstsq(straight, bend)[0]
