"""What result.json and model.nc hold in the present format, whatever fields our classes have.

To change it, raise `FORMAT_VERSION`, add a step to migrations.py, and keep a folder that the old
version wrote in tests/stored.
"""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, cast

import xarray as xr

FORMAT_VERSION = 5


class FindingEntry(TypedDict):
    value: float | None
    """None if the fit did not converge."""

    interval: list[float]
    verdict: str
    last_estimate: NotRequired[float]


class CheckEntry(TypedDict):
    name: str
    value: float
    limit: float
    meaning: str
    remedy: str
    passed: bool


class SharedRecord(TypedDict):
    """Every result has these, beside format_version, kind and the versions of its libraries."""

    summary: str
    parameters: dict[str, FindingEntry]
    checks: list[CheckEntry]
    seed: int | None
    converged: bool
    advice: list[str]
    correlations: dict[str, dict[str, float]]
    settings: dict[str, Any]
    input_hash: str | None
    reading: list[str]
    tuning: dict[str, dict[str, Any]]
    """Empty in a result from before format 3."""


class RivalEntry(TypedDict):
    law: str
    values: dict[str, float]
    misfit: float
    departure: float
    excess: float
    consistent: bool
    objection: str | None


class ErrorEntry(TypedDict):
    source: str
    meaning: str
    share: float
    curve: float
    parameters: dict[str, float]


class IntervalEntry(TypedDict):
    value: float
    half_width: float


class RunEntry(TypedDict):
    data: str
    conditions: dict[str, Any]
    deviations: dict[str, float]
    parameters: dict[str, FindingEntry]
    granular: float | None
    estimated: dict[str, IntervalEntry]
    packing: dict[str, list[float]] | None
    creep: str | None


class RheologyRecord(TypedDict):
    law: str
    observed_I: list[float]
    ill_posed_share: float
    laws: list[RivalEntry]
    assumptions: list[str]
    error_budget: list[ErrorEntry]
    runs: list[RunEntry]
    points: dict[str, list[float]] | None
    fixed_I0: dict[str, list[float]] | None
    profiles: dict[str, list[float]] | None


class SegregationRecord(TypedDict):
    degree_of_segregation: float
    degree_band: list[float] | None
    rsd: float | None
    rsd_band: list[float] | None
    segregation_time: float | None
    outside_range: list[str]
    measured: dict[str, list[float]] | None


class ScalesEntry(TypedDict):
    """In the attribute `facts` of model.nc, beside its unit_names."""

    length: float
    time: float
    pressure: float
    origin: tuple[float, float, float]
    y_sign: float


CURVE = ("mu", "low", "high", "observed")
"""The columns of curve.csv, after I."""

MODEL_GROUPS = (
    ("", ("first", "hidden", "last")),
    ("", ("centre", "stretch", "amplitude")),
    ("region_", ("t", "y", "x", "inside")),
    ("setting_", ("gravity", "diameter", "packing", "wall_gap", "speed", "noise")),
)
"""The prefixes and names of the network, its scaling, the region and the conditions in model.nc.
It also holds correction, flowing_rate, grains, from format 2 pressure_deviation, from format 4
a film's picture, and from format 5 the drum: its x, y, radius and rate."""

LAYER = ("u", "p", "p_sd", "tau_xy", "shear_rate", "I", "flowing")
"""What the model.nc of a steady layer holds instead, on layer_depth. It also holds measured_u on
measured_depth, and grains. Its `facts` are top, down and unit_names."""


def pick[Schema](schema: type[Schema], source: Any) -> Schema:
    """The schema's keys and no others, from an object's attributes or from a stored entry."""
    get = source.__getitem__ if isinstance(source, Mapping) else source.__getattribute__
    return cast(Schema, {name: get(name) for name in schema.__annotations__})


def columns_of(points: xr.Dataset | None) -> dict[str, Any] | None:
    return None if points is None else {str(name): points[name].values for name in points}


def points_of(columns: Mapping[str, Any] | None) -> xr.Dataset | None:
    return None if not columns else xr.Dataset({k: ("point", one) for k, one in columns.items()})
