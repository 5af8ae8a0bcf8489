"""Reduces the residuals of all points and frames to a few hundred that say the same of the law."""

from collections.abc import Mapping

import numpy as np

from grainflow.rheology.departures import Departures
from grainflow.rheology.problem import SURFACE_OFFSET, WALL_FRICTION, RheologyProblem
from grainflow.rheology.stress.frame import (
    COLUMN,
    COLUMNS,
    CURVE_NODES,
    NUDGE,
    OF_CURVE,
    PRESENT,
    SURFACE_PRESSURE,
    FrameStress,
)
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals

SMOOTH_CHANGES = np.vander(CURVE_NODES / (CURVE_NODES + TUNING.stress.smooth_bend), 3)
"""(nodes, 3): changes of the curve that any friction law may make."""


def reduce_to_curve(
    problem: RheologyProblem,
    frames: list[FrameStress],
    rows: list[np.ndarray],
    values: Mapping[str, float],
) -> CurveResiduals:
    """r = r_0 + C mu(nodes) + N eta, from each frame's `rows`, which are linear about `values`."""
    roots = _compress(frames, rows)
    stacked, unknowns = roots.reshape(-1, roots.shape[-1]), problem.unknowns
    on_curve, present = stacked[:, OF_CURVE], stacked[:, COLUMN[PRESENT]]
    names = [*Departures._fields, SURFACE_OFFSET]
    names += unknowns.coordinates.unknowns.keys() & {WALL_FRICTION}
    nudged = {name: {**values, name: values[name] + NUDGE} for name in names}
    nuisances = {
        name: stacked @ column_changes(problem, values, moved) / NUDGE
        for name, moved in nudged.items()
    }
    offset = present - on_curve @ np.asarray(unknowns.law.at(values)(CURVE_NODES))
    offset -= sum(values[name] * column for name, column in nuisances.items())
    blocks = np.repeat(np.arange(len(roots)), roots.shape[1])
    # Sampling leaves the pressure at a surface uncertain by a share of the doubt in its place.
    place = min(problem.observations.surface_uncertainty, TUNING.budget.finest_surface)
    load = TUNING.budget.surface_load * place * stacked[:, COLUMN[SURFACE_PRESSURE]]
    return CurveResiduals(
        CURVE_NODES, on_curve, offset, blocks, nuisances, {SURFACE_PRESSURE: load}
    )


def column_changes(
    problem: RheologyProblem, before: Mapping[str, float], after: Mapping[str, float]
) -> np.ndarray:
    """How far each of a frame's columns moves between two sets of values."""
    gain = np.exp(after["velocity"] - before["velocity"])
    curve = _friction_at_nodes(problem, after, gain) - _friction_at_nodes(problem, before)
    return np.append([after.get(name, 0) - before.get(name, 0) for name in COLUMNS], curve)


def _friction_at_nodes(
    problem: RheologyProblem, values: Mapping[str, float], gain: float = 1.0
) -> np.ndarray:
    """The grains', creep and all, where I is `gain` times each node's."""
    law, departures = problem.unknowns.law.at(values), Departures.among(values)
    return np.asarray(departures.friction(law, problem.conditions, gain * CURVE_NODES))


def _compress(frames: list[FrameStress], rows: list[np.ndarray]) -> np.ndarray:
    """(blocks, k, k): for each block of rows R, a square S with S^T S = R^T R.

    Blocks are spans of time that hold equal shares of the flow. Too few frames are cut into
    strips instead, since it takes several blocks to see a scatter.
    """
    tuning, width = TUNING.stress, rows[0].shape[1]
    activity = np.array([frame.mobility.sum() for frame in frames]) + 1e-12
    spans = min(tuning.blocks, max(1, len(frames) // tuning.frames_per_block))
    strips = tuning.blocks // spans
    span_of = ((np.cumsum(activity) - activity / 2) / activity.sum() * spans).astype(int)
    products = np.zeros((spans, strips, width, width))
    for frame, span, own in zip(frames, span_of, rows, strict=True):
        x = frame.basis.at[0, frame.point_of_row]
        strip_of = ((x - x.min()) / (np.ptp(x) + 1) * strips).astype(int)
        for strip in range(strips):
            part = own[strip_of == strip] if strips > 1 else own
            products[span, strip] += part.T @ part
    sizes, axes = np.linalg.eigh(products.reshape(-1, width, width))
    return np.sqrt(np.maximum(sizes, 0))[..., None] * axes.mT
