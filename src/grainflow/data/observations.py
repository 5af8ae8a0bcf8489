"""A prepared flow, scaled for training."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from grainflow.data import boundaries, edges
from grainflow.data.boundaries import Constraints
from grainflow.data.layout import positions, source_of, valid
from grainflow.data.noise import noise_level
from grainflow.data.region import Region, region_of
from grainflow.data.scales import Scales
from grainflow.errors import InputError

MAX_TRAINING_POINTS = 1_000_000
"""More would not be visited: a fast fit draws about three million samples."""


@dataclass(frozen=True)
class Observations:
    """Points are (x, y, t) and velocities (u, v), with the components on the first axis."""

    scales: Scales
    region: Region
    points: np.ndarray
    velocity: np.ndarray
    surface: np.ndarray
    surface_pressure: np.ndarray
    surface_given: bool
    """Rather than found from a mask."""

    surface_doubt: float
    """How far the true surface may lie from its points."""

    constraints: Constraints
    speed: float
    """Typical of the moving grains, however many are at rest."""

    noise: float
    window: float
    slope: float
    diameter: float
    packing: float
    wall_gap: float


def observations_of(flow: xr.Dataset) -> Observations:
    random = np.random.default_rng(0)
    region = region_of(flow)
    points, velocity = _vectors(flow, region, random)
    scales = _scales(flow, region)
    region = _scaled(region, scales)
    points, velocity = scales.inward(points), velocity / scales.of_fields[:2]

    frame_step = np.median(np.diff(region.t)) if len(region.t) > 1 else 1.0
    noise = noise_level(points / np.append(region.steps, frame_step)[:, None], velocity, random)
    energy = (velocity**2).sum(0)
    energy = np.minimum(energy, np.quantile(energy, 0.98))
    speed = np.sqrt((energy**2).sum() / (energy.sum() + 1e-30))

    surface, surface_pressure = edges.readings(flow, "surface", scales)
    given = flow.attrs.get("surface_from") != "mask"
    doubt = region.spacing * (0.1 if given else 0.5)
    diameter, slope = flow.attrs["grain_diameter"] / scales.length, np.radians(flow.attrs["slope"])
    parts = [
        *edges.surface_conditions(surface, surface_pressure, region, doubt, diameter),
        boundaries.pressure_readings(*edges.readings(flow, "sensor", scales), 1.0),
    ]
    if not sum(len(part.target) for part in parts):
        raise InputError(
            f"{source_of(flow)} shows no free surface beside its vectors, and nothing else fixes "
            "the pressure. Mask the air with --mask, or pass --outlines or --sensors."
        )
    return Observations(
        scales=scales,
        region=region,
        points=points.astype(np.float32),
        velocity=velocity.astype(np.float32),
        surface=surface,
        surface_pressure=surface_pressure,
        surface_given=given,
        surface_doubt=doubt,
        constraints=boundaries.joined([*parts, *edges.wall_conditions(flow, region, scales)]),
        speed=max(float(speed), 1e-3),
        noise=noise,
        window=flow.attrs.get("window", 0.0) / scales.length,
        slope=slope,
        diameter=diameter,
        packing=flow.attrs["packing"],
        wall_gap=flow.attrs.get("wall_gap", np.inf) / scales.length,
    )


def _vectors(
    flow: xr.Dataset, region: Region, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    chosen = np.flatnonzero(valid(flow))
    if len(chosen) > MAX_TRAINING_POINTS:
        chosen = chosen[np.unique(random.integers(len(chosen), size=MAX_TRAINING_POINTS))]
    points = positions(flow["u"], chosen)
    kept = region.inside[region.cell_of(points)]
    return points[:, kept], np.stack([flow[name].values.flat[chosen[kept]] for name in "uv"])


def _scales(flow: xr.Dataset, region: Region) -> Scales:
    depths = region.inside.sum(1)
    depth = float(np.quantile(depths[depths > 0], 0.99) * region.steps[1])
    gravity, density = flow.attrs["gravity"], flow.attrs["density"] * flow.attrs["packing"]
    if flow.attrs["grain_diameter"] > depth / 2:
        raise InputError(
            f"The grain diameter, {flow.attrs['grain_diameter']:g}, is over half the flow's depth, "
            f"{depth:g}. Check the units of both."
        )
    down = flow.attrs["y_axis"] == "down"
    origin = float(region.x[0]), float(region.y[-1 if down else 0]), float(region.t[0])
    return Scales(
        depth, (depth / gravity) ** 0.5, density * gravity * depth, origin, -1 if down else 1
    )


def _scaled(region: Region, scales: Scales) -> Region:
    rising = slice(None, None, int(scales.y_sign))
    axes = zip((region.x, region.y[rising], region.t), scales.origin, scales.of_points, strict=True)
    x, y, t = ((axis - origin) / scale for axis, origin, scale in axes)
    return Region(t, y, x, region.inside[:, rising])
