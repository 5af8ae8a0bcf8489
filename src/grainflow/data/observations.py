"""A prepared flow, scaled for training."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from grainflow.data import boundaries, edges
from grainflow.data.boundaries import Constraints
from grainflow.data.kinematics import SurfaceMotion, surface_motion
from grainflow.data.layout import positions, source_of, unit_names, valid
from grainflow.data.noise import probe
from grainflow.data.region import Region, region_of
from grainflow.data.scales import Scales
from grainflow.data.surface import outward_normals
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

    outlined: bool
    """Whether the surface is the grains' own outline, rather than the edge of the vectors."""

    surface_doubt: float
    """How far the true surface may lie from its points."""

    surface_motion: SurfaceMotion
    overhanging: bool
    """Whether the free surface is mostly beneath the grains."""

    constraints: Constraints
    speed: float
    """Typical of the moving grains, however many are at rest."""

    noise: float
    expansion: float
    """The measured divergence over the shear rate."""

    window: float
    slope: float
    diameter: float
    packing: float
    wall_gap: float
    through_wall: bool
    """Whether the velocities are those of the grains that touch a side wall."""

    in_si: bool


def observations_of(flow: xr.Dataset) -> Observations:
    random = np.random.default_rng(0)
    region = region_of(flow)
    points, velocity = _vectors(flow, region, random)
    scales = _scales(flow, region)
    region = _scaled(region, scales)
    points, velocity = scales.inward(points), velocity / scales.of_fields[:2]

    frame_step = np.median(np.diff(region.t)) if len(region.t) > 1 else 1.0
    noise, expansion = probe(points, velocity, np.append(region.steps, frame_step), random)
    energy = (velocity**2).sum(0)
    energy = np.minimum(energy, np.quantile(energy, 0.98))
    speed = max(float(np.sqrt((energy**2).sum() / (energy.sum() + 1e-30))), 1e-3)

    surface, surface_pressure = edges.readings(flow, "surface", scales)
    given = flow.attrs.get("surface_from") != "mask"
    doubt = region.spacing * (0.1 if given else 0.5)
    diameter, slope = flow.attrs["grain_diameter"] / scales.length, np.radians(flow.attrs["slope"])
    normal = outward_normals(surface, region) if surface.shape[1] > 1 else 0 * surface[:2]
    near = normal.any(0)
    outline = surface[:, near], normal[:, near]
    parts = [
        *edges.surface_conditions(*outline, surface_pressure[near], region, doubt, diameter),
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
        outlined=given or "grains" in flow,
        surface_doubt=doubt,
        surface_motion=surface_motion(*outline, points, velocity, region, speed),
        overhanging=bool(normal[1].sum() < 0),
        constraints=boundaries.joined([*parts, *edges.wall_conditions(flow, region, scales)]),
        speed=speed,
        noise=noise,
        expansion=expansion,
        window=flow.attrs.get("window", 0.0) / scales.length,
        slope=slope,
        diameter=diameter,
        packing=flow.attrs["packing"],
        wall_gap=flow.attrs.get("wall_gap", np.inf) / scales.length,
        through_wall="wall_gap" in flow.attrs and "solid_fraction" not in flow,
        in_si=bool(unit_names(flow)),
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
