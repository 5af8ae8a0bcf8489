"""The keywords of the public functions, so that an editor can complete and check them.

Each is described where the command takes it from: in the dataclass that its group names.
"""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Required, TypedDict

from grainflow.units import Quantity

if TYPE_CHECKING:
    from grainflow.physics.closures import Closure
    from grainflow.physics.laws import Law
    from grainflow.rheology.result.result import RheologyResult

type FilePath = str | PathLike[str]
type Assignments = Mapping[str, Quantity] | Sequence[str] | str
"""A mapping, or texts such as "I0=0.3"."""

type Columns = Any
"""A table's path, or anything that gives an array for a column's name."""


class ConditionKeywords(TypedDict, total=False):
    """Of `data.conditions.Conditions`."""

    grain_diameter: Quantity | None
    grain_density: Quantity | None
    packing: Quantity | None
    frame_rate: Quantity | None
    frame_interval: Quantity | None
    y_axis: str | None
    flip_v: bool | None
    pixel_scale: Quantity | None
    pair_interval: Quantity | None
    length_unit: str | None
    velocity_unit: str | None
    gravity: Quantity | None
    slope: Quantity | None
    wall: Assignments
    wall_gap: Quantity | None
    wall_friction: Quantity | None
    drum: bool | None
    drum_axis: str | Sequence[Quantity] | None
    drum_radius: Quantity | None
    drum_rate: Quantity | None
    surface: Quantity | None
    lid_pressure: Quantity | None
    lid_stress: Quantity | None
    torque: Quantity | None
    inner_radius: Quantity | None
    outer_radius: Quantity | None
    window: Quantity | None
    crop: str | Sequence[Quantity] | None
    rotate: Quantity | None
    skip_frames: str | int | Sequence[int] | None
    exclude: str | Sequence[str | Sequence[Quantity]]
    mask: FilePath | None
    outlines: FilePath | None
    sensors: FilePath | None
    time_step: Quantity | None
    vertical: str | None
    cell: Quantity | None


class Run(ConditionKeywords, total=False):
    """One run of a series, with the conditions that are its own."""

    data: Required[Any]


class FitKeywords(ConditionKeywords, total=False):
    """And of `rheology.options.Options`."""

    recipe: str
    seed: int
    epochs: int | None
    points: int | None
    uncertainty: Assignments


class SegregationKeywords(TypedDict, total=False):
    """Of `segregation.settings.SegregationSettings`."""

    d_large: Quantity | None
    d_small: Quantity | None
    sizes: str | Sequence[Quantity] | None
    fractions: str | Sequence[Quantity] | None
    sieve: Columns
    height: Quantity | None
    mean_large: Quantity | None
    grain_density: Quantity | None
    density_ratio: Quantity
    packing: Quantity | None
    overburden: Quantity
    shear_rate: Quantity | None
    slope: Quantity | None
    profiles: Columns
    feed_rate: Quantity | None
    heap_length: Quantity | None
    length: Quantity | None
    flow: Any
    turns: Quantity | None
    model: str | Closure | Callable[..., Any] | None
    fix: Assignments
    diffusion_at: str | None
    rheology: FilePath | Law | RheologyResult | None
    until: Quantity | None
    initial: Columns
    sample_size: str | None
    rsd_limit: Quantity | None
    vary: Assignments | None
    solver: str
    recipe: str
    steps: int | None
    seed: int


class ConcentrationKeywords(TypedDict, total=False):
    """Of `io.concentration.settings.ConcentrationSettings`."""

    bins: int
    interval: Quantity | None
    steady_after: Quantity | None
    vertical: str | None
    length_unit: str | None
    time_step: Quantity | None
    time_unit: str | None
    large: str | None
    pixel_scale: Quantity | None
    frame_rate: Quantity | None
    d_small: Quantity | None
    crop: str | Sequence[Quantity] | None
    rotate: Quantity | None
    deposit: str | None


class SimulationKeywords(TypedDict, total=False):
    """Of `simulation.settings.SimulationSettings`."""

    grain_diameter: Required[Quantity]
    until: Required[Quantity]
    interval: Required[Quantity]
    cells: int | None
    output_cells: int | None
    gravity: Quantity | None
    grain_density: Quantity | None
    packing: Quantity
    wall_gap: Quantity | None
    wall_friction: Quantity | None
    bed_friction: Quantity | None
    left_right_friction: Quantity | None
