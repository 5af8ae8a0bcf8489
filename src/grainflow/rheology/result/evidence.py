"""What a referee asks to see beside the curve: points, profiles, and the part that I0 plays."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from grainflow.data.region import nearest
from grainflow.physics.fields import length
from grainflow.physics.laws import Law
from grainflow.rheology.network.model import evaluate
from grainflow.rheology.network.recipe import TrainedRun
from grainflow.store.schema import points_of
from grainflow.uncertainty.covariance import jackknife
from grainflow.uncertainty.curve_residuals import CurveResiduals
from grainflow.uncertainty.estimate import Z95, Estimate

_FIXED_I0 = np.geomspace(0.1, 1, 7)
"""Published values lie within these."""

_SHOWN_TIMES, _SHOWN_PLACES = (0.2, 0.5, 0.8), (0.2, 0.5, 0.8)
"""Quantiles of the motion in time, and along x at each of those times."""

_MOST_IN_PROFILE = 60


def bin_friction(
    law: Law, residuals: CurveResiduals, estimate: Estimate, visited: Sequence[float]
) -> xr.Dataset | None:
    """The friction in each bin of I, with no formula that ties one bin to the next.

    It minimises |r + C B delta|, where B spreads each bin's change delta over its neighbourhood
    and the departures are held. Its standard `error` joins the jackknife's to that of the band.
    """
    nodes = residuals.inertial
    inertial = nodes[(nodes >= visited[0]) & (nodes <= visited[1]) & (nodes > 0)]
    blocks = np.asarray(residuals.blocks)
    if not len(inertial) or len(np.unique(blocks[blocks >= 0])) < 2:
        return None
    hats = np.transpose([np.interp(nodes, inertial, one) for one in np.eye(len(inertial))])
    slopes, present = residuals.on_curve @ hats, residuals.evaluate(law, estimate.values)
    hessian = slopes.T @ slopes + np.eye(len(inertial))  # a bin without data stays within 1
    change = -np.linalg.solve(hessian, slopes.T @ present)
    own = np.diag(jackknife(present + slopes @ change, slopes, blocks, hessian))
    shared = estimate.half_width(lambda values: np.asarray(law.at(values)(inertial))) / Z95
    mu = np.asarray(law.at(estimate.values)(inertial)) + change
    return points_of({"I": inertial, "mu": mu, "error": np.sqrt(own + shared**2)})


def vary_fixed_I0(law: Law, residuals: CurveResiduals, estimate: Estimate) -> xr.Dataset | None:
    """The other parameters and their intervals, had I0 been fixed at each of several values."""
    names = [name for name in law.unknowns if name != "I0"]
    if "I0" not in law.parameters or not names:
        return None
    columns: dict[str, list[float]] = {"I0": _FIXED_I0.tolist()}
    for I0 in columns["I0"]:
        found = residuals.estimate(law.at({"I0": I0}), estimate.values | {"I0": I0})
        for name in names:
            numbers = found.values[name], *found.interval(name)
            for key, number in zip((name, f"{name}_low", f"{name}_high"), numbers, strict=True):
                columns.setdefault(key, []).append(number)
    return points_of(columns)


def compare_profiles(run: TrainedRun) -> xr.Dataset | None:
    """Measured vectors along upright lines, and the network's there, in the input's units."""
    flow = run.solution.problem.observations
    (x, y, t), motion = flow.points, length(flow.velocity)
    frame, column, chosen = nearest(flow.region.t, t), nearest(flow.region.x, x), []
    for one in _quantiles(frame, motion, _SHOWN_TIMES):
        now = np.flatnonzero(frame == one)
        for place in _quantiles(column[now], motion[now], _SHOWN_PLACES):
            line = now[column[now] == place]
            chosen += list(line[np.argsort(y[line])][:: 1 + len(line) // _MOST_IN_PROFILE])
    at, scales = np.array(chosen), flow.scales
    lines = np.array([flow.region.x[column[at]], y[at], flow.region.t[frame[at]]])
    lines = lines * np.reshape(scales.of_points, (3, 1)) + np.reshape(scales.origin, (3, 1))
    fitted = evaluate(run.network, run.scaling, flow.points[:, at]).velocity
    seen = np.array([flow.velocity[:, at], fitted])
    seen += run.solution.problem.conditions.drum.velocity(flow.points[:, at])
    speeds = np.vstack(list(seen * scales.of_fields.velocity))
    deviation = flow.deviation[at] * scales.of_fields.velocity[0]
    names = "x", "y", "t", "u", "v", "u_fit", "v_fit", "velocity_sd"
    return points_of(dict(zip(names, [*lines, *speeds, deviation], strict=True)))


def _quantiles(labels: np.ndarray, weights: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    weights = weights.astype(float) + np.finfo(np.float32).tiny
    return np.unique(np.quantile(labels, shares, weights=weights, method="inverted_cdf"))
