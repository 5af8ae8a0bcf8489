"""What a fit found about each of its runs, beside the law."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import xarray as xr

from grainflow.physics.laws.fluidity import AMPLITUDE
from grainflow.rheology.problem import OWN_LEVEL, SURFACE_OFFSET, WALL_FRICTION
from grainflow.rheology.result.reconstruction import Reconstruction
from grainflow.uncertainty.verdicts import Finding

if TYPE_CHECKING:
    from grainflow.rheology.layers.reconstruction import LayerReconstruction

type Creep = Literal["visible", "not visible", "out of reach"]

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
    AMPLITUDE: "non-local amplitude A",
    OWN_LEVEL: "friction of this layer, less that of its stated conditions",
}


class Interval(NamedTuple):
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

    estimated: dict[str, Interval] = field(default_factory=dict)
    """The conditions as the fit found them, and how the grains depart from the law."""

    packing: dict[str, list[float]] | None = None
    """The median `packing` in bins of `I`, where the data hold it."""

    creep: Creep | None = None
    """Whether the data show grains that shear below mu_s. Results before format 5 do not say."""


@dataclass(frozen=True)
class FittedRun:
    """One flow of a fit."""

    reconstruction: Reconstruction | LayerReconstruction
    grains: xr.DataArray
    """Where it has grains, on its own points."""

    unit_names: dict[str, str]
    record: RunRecord
    pictures: xr.DataArray | None = None
    """Some of its film's."""

    @property
    def is_layer(self) -> bool:
        return not isinstance(self.reconstruction, Reconstruction)
