"""What a fit found about each of its runs, beside the law."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from scipy import ndimage

from grainflow.data.layout import conditions_of, is_gridded, positions, source_of, valid
from grainflow.data.region import evenly
from grainflow.inverse.departures import stress_across
from grainflow.inverse.direct import Solved
from grainflow.inverse.problem import SURFACE_OFFSET, WALL_FRICTION
from grainflow.inverse.reconstruction import Reconstruction
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.evidence import own_name
from grainflow.uncertainty.verdicts import Finding

ESTIMATED = {
    WALL_FRICTION: "friction with which the side walls drag",
    "wall_friction_over_gap": "friction of any side walls, over their gap",
    "slope": "slope, in degrees",
    "frame_interval_factor": "true time between fields, over that given",
    "velocity_factor": "true velocities, over those given",
    "surface_speed_factor": "speed of the free surface, over that of the grains on it",
    "acceleration_factor": "factor on the accelerations from the length scale",
    SURFACE_OFFSET: "distance of the true surface beyond the one given",
    "creep": "creep: how far below mu_s the slowest grains yield",
    "misalignment": "typical angle between stress and strain rate, in degrees",
    "dilation": "dilation: the share by which the packing falls for a unit of I",
}
_BINS, _LEAST_IN_BIN, _MOST_CELLS = 10, 10, 50_000


class Estimated(NamedTuple):
    """A value and its 95% half-width."""

    value: float
    half_width: float

    def __str__(self) -> str:
        digits = min(max(1 - math.floor(math.log10(self.half_width + 1e-12)), 1), 4)
        return f"{self.value:.{digits}f} +- {self.half_width:.{digits}f}"


@dataclass(frozen=True)
class RunRecord:
    data: str = ""
    conditions: dict[str, Any] = field(default_factory=dict)
    """As given."""

    deviations: dict[str, float] = field(default_factory=dict)
    """The standard deviations that the conditions were taken to have."""

    parameters: dict[str, Finding] = field(default_factory=dict)
    """From this run alone."""

    granular: float | None = None
    """The probability that the run is of real grains, and of no continuum."""

    estimated: dict[str, Estimated] = field(default_factory=dict)
    """The conditions as the fit found them, and how the grains depart from the law."""

    packing: dict[str, list[float]] | None = None
    """The median `packing` in bins of `I`, where the data hold it."""


def record_of_run(
    flow: xr.Dataset,
    solved: Solved,
    reconstruction: Reconstruction,
    own: dict[str, Finding],
    joint: Estimate,
    index: int,
) -> RunRecord:
    names = {own_name(name, index): name for name in solved.weighed.evidence.nuisances}

    def estimated(quantity: Callable[[Mapping[str, float]], float]) -> Estimated:
        def of_joint(values: Mapping[str, float]) -> np.ndarray:
            mine = {name: values[key] for key, name in names.items() if key in values}
            return np.array([quantity(solved.values | dict(values) | mine)])

        return Estimated(of_joint(joint.values).item(), joint.half_width(of_joint).item())

    return RunRecord(
        source_of(flow),
        conditions_of(flow),
        dict(solved.problem.deviations),
        own,
        solved.weighed.granular,
        {name: estimated(quantity) for name, quantity in _quantities(solved).items()},
        _packing_against_inertial(flow, solved, reconstruction),
    )


def _quantities(solved: Solved) -> dict[str, Callable[[Mapping[str, float]], float]]:
    """In the user's terms and units."""
    seen, law = solved.problem.seen, solved.problem.unknowns.law
    across = np.concatenate([stress_across(frame.flow, frame.inertial) for frame in solved.frames])
    turn = solved.typical(across / law.at(solved.values)(solved.gathered("inertial")))
    walls = {"wall_friction_over_gap": lambda v: v["wall_drag"] / seen.scales.length}
    if math.isfinite(seen.wall_gap):
        walls = {WALL_FRICTION: lambda v: v[WALL_FRICTION] + v["wall_drag"] * seen.wall_gap}
    return walls | {
        "slope": lambda v: math.degrees(seen.slope + v["slope"]),
        "frame_interval_factor": lambda v: math.exp(v["frame_interval"]),
        "velocity_factor": lambda v: math.exp(v["velocity"]),
        "surface_speed_factor": lambda v: math.exp(v["velocity"] + v["frame_interval"]),
        "acceleration_factor": lambda v: math.exp(v["scale"]),
        SURFACE_OFFSET: lambda v: v[SURFACE_OFFSET] * seen.surface_doubt * seen.scales.length,
        "creep": lambda v: v["creep"],
        "misalignment": lambda v: math.degrees(math.atan(v["misalignment"] * turn) / 2),
        "dilation": lambda v: v["dilation"],
    }


def _packing_against_inertial(
    flow: xr.Dataset, solved: Solved, reconstruction: Reconstruction
) -> dict[str, list[float]] | None:
    if not (is_gridded(flow) and flow.get("solid_fraction", flow["t"]).dims == flow["u"].dims):
        return None
    # At an edge the kernel reaches into the air, which would pass for dilation.
    inner = np.flatnonzero(ndimage.binary_erosion(valid(flow), np.ones((1, 3, 3))))
    inner = inner[evenly(len(inner), _MOST_CELLS)] if len(inner) else inner
    law = solved.problem.unknowns.law.at(solved.values)
    fields, packing = reconstruction.at(positions(flow["u"], inner), law), flow["solid_fraction"]
    kept = fields["flowing"] & np.isfinite(packing.values.flat[inner])
    if kept.sum() < _BINS * _LEAST_IN_BIN:
        return None
    inertial, packing = fields["I"][kept], packing.values.flat[inner[kept]]
    edges = np.linspace(inertial.min(), np.percentile(inertial, 99.5), _BINS + 1)
    bins = [(inertial >= low) & (inertial < high) for low, high in pairwise(edges)]
    bins = [inside for inside in bins if inside.sum() >= _LEAST_IN_BIN]
    columns = {"I": inertial, "packing": packing}
    return {k: [float(np.median(column[b])) for b in bins] for k, column in columns.items()}
