"""A prepared flow, scaled for training."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from grainflow.apparatus import Apparatus, Drum, FreeSurface
from grainflow.apparatus.constraints import Constraints, concatenate
from grainflow.data.boundaries import apparatus_of, constrain_surface, points_beside, y_sign_of
from grainflow.data.kinematics import SurfaceMotion, measure_surface_motion
from grainflow.data.layout import COVER, VELOCITY_SD, positions, source_of, unit_names, valid
from grainflow.data.noise import estimate_noise
from grainflow.data.region import Region, region_of
from grainflow.data.steady import SCATTER, Scatter
from grainflow.data.surface import outward_normals
from grainflow.errors import InputError
from grainflow.physics.scales import Scales
from grainflow.tuning import TUNING

_TUNING = TUNING.observing


@dataclass(frozen=True)
class Observations:
    """In units of the depth, gravity and the bulk density, with y up."""

    scales: Scales
    region: Region
    apparatus: Apparatus
    constraints: Constraints
    """What the apparatus says of the fields."""

    points: np.ndarray
    """(x, y, t) of the vectors, as (3, n)."""

    velocity: np.ndarray
    """(2, n). In a drum it is relative to the drum, so that rigid rotation is rest."""

    deviation: np.ndarray
    """(n,): each vector's standard deviation, or zero where the data give none."""

    window: float
    """The side of the square over which each vector is a mean."""

    speed: float
    """Typical of the moving grains, however many are at rest."""

    noise: float
    expansion: float
    """The measured divergence over the shear rate."""

    outlined: bool
    """Whether the surface is the grains' own outline, rather than the edge of the vectors."""

    pictured: bool
    """Whether that outline was found in pictures."""

    surface_uncertainty: float
    """How far the true surface may lie from its points."""

    surface_motion: SurfaceMotion
    scatter: Scatter
    """Of a mean over time."""

    overhanging: bool
    """Whether the free surface is mostly beneath the grains."""

    diameter: float
    packing: float
    through_wall: bool
    """Whether the velocities are those of the grains that touch a side wall."""

    in_si: bool

    @property
    def surface(self) -> FreeSurface:
        """It has no points where only sensors fix the pressure."""
        assert self.apparatus.free_surface
        return self.apparatus.free_surface


def observations_of(flow: xr.Dataset) -> Observations:
    random = np.random.default_rng(0)
    region = region_of(flow)
    points, velocity, deviation = _draw_vectors(flow, region, random)
    scales = _choose_scales(flow, region)
    apparatus, region = apparatus_of(flow, region).scale(scales), region.scale(scales)
    points, velocity = scales.scale(points), velocity / scales.of_fields.velocity

    seen, velocity = velocity, velocity - (apparatus.drum or Drum()).velocity(points)

    frame_step = np.median(np.diff(region.t)) if len(region.t) > 1 else 1.0
    noise, expansion = estimate_noise(points, velocity, np.append(region.steps, frame_step), random)
    speed, diameter = _typical_speed(velocity), flow.attrs["grain_diameter"] / scales.length

    surface, sensors, cells = apparatus.free_surface, apparatus.sensors, TUNING.boundaries
    assert surface and sensors
    uncertainty = region.spacing * (
        cells.outline_uncertainty if surface.given else cells.mask_uncertainty
    )
    normal = outward_normals(surface.points, region)
    near = normal.any(0)
    if not (near.any() or len(sensors.pressure)):
        raise InputError(
            f"{source_of(flow)} shows no free surface beside its vectors, and nothing else fixes "
            "the pressure. Mask the air with --mask, or pass --outlines or --sensors."
        )
    constraints = [
        constrain_surface(surface, normal, region, uncertainty, diameter),
        sensors.constrain(),
        *(wall.constrain(points_beside(wall, region)) for wall in apparatus.walls),
    ]
    outline = surface.points[:, near], normal[:, near]
    return Observations(
        scales=scales,
        region=region,
        apparatus=apparatus,
        constraints=concatenate(constraints),
        points=points.astype(np.float32),
        velocity=velocity.astype(np.float32),
        deviation=(deviation / scales.of_fields.velocity[0]).astype(np.float32),
        window=flow.attrs.get("window", 0.0) / scales.length,
        speed=speed,
        noise=noise,
        expansion=expansion,
        outlined=surface.given or "grains" in flow,
        pictured=COVER in flow and not surface.given,
        surface_uncertainty=uncertainty,
        surface_motion=measure_surface_motion(*outline, points, seen, region, speed),
        scatter=Scatter(*(flow.attrs.get(name, 0.0) for name in SCATTER)),
        overhanging=bool(normal[1].sum() < 0),
        diameter=diameter,
        packing=flow.attrs["packing"],
        through_wall=bool(apparatus.side_walls) and "solid_fraction" not in flow,
        in_si=bool(unit_names(flow)),
    )


def _draw_vectors(
    flow: xr.Dataset, region: Region, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    chosen = np.flatnonzero(valid(flow))
    if len(chosen) > _TUNING.most_vectors:
        chosen = chosen[np.unique(random.integers(len(chosen), size=_TUNING.most_vectors))]
    points = positions(flow["u"], chosen)
    kept = region.inside[region.cell_of(points)]
    chosen, stated = (
        chosen[kept],
        flow.get(VELOCITY_SD, xr.DataArray(0.0)).broadcast_like(flow["u"]),
    )
    velocity = np.stack([flow[name].values.flat[chosen] for name in "uv"])
    return points[:, kept], velocity, np.nan_to_num(np.abs(stated.values.flat[chosen]))


def _typical_speed(velocity: np.ndarray) -> float:
    """U^2 = sum |u|^4 / sum |u|^2, in which grains at rest have no say."""
    squares = (velocity**2).sum(0)
    squares = np.minimum(squares, np.quantile(squares, _TUNING.speed_quantile))
    return max(float(np.sqrt((squares**2).sum() / (squares.sum() + 1e-30))), _TUNING.least_speed)


def _choose_scales(flow: xr.Dataset, region: Region) -> Scales:
    """H, sqrt(H / g) and rho g H, from the bottom left corner of the first frame."""
    depths = region.inside.sum(1)
    depth = float(np.quantile(depths[depths > 0], _TUNING.depth_quantile) * region.steps[1])
    gravity, density = flow.attrs["gravity"], flow.attrs["density"] * flow.attrs["packing"]
    if flow.attrs["grain_diameter"] > depth / 2:
        raise InputError(
            f"The grain diameter, {flow.attrs['grain_diameter']:g}, is over half the flow's depth, "
            f"{depth:g}. Check the units of both."
        )
    sign = y_sign_of(flow)
    origin = float(region.x[0]), float(region.y[::sign][0]), float(region.t[0])
    return Scales(depth, (depth / gravity) ** 0.5, density * gravity * depth, origin, sign)
