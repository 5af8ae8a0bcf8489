"""Coarse-graining: from particles to fields of velocity and packing."""

import numpy as np
import xarray as xr
from scipy.ndimage import binary_erosion
from scipy.special import ndtr

from grainflow.data.layout import GRID, refuse_oversize
from grainflow.tuning import TUNING

_KERNEL, _RADIUS = 0.5, 0.25
"""In cells: the kernel's standard deviation, and the usual distance of a centre from a wall."""

_SKY = 2
"""Empty rows above the grains, or the air over a narrow box would pass for a dropout."""

_REACH = 3
"""Cells beyond a periodic face in which the images of particles count."""


def coarse_grain(
    t: np.ndarray,
    position: np.ndarray,
    velocity: np.ndarray,
    mass: np.ndarray,
    solid_area: np.ndarray,
    cell: float,
    periods: tuple[float, float] = (0.0, 0.0),
) -> xr.Dataset:
    """Spread particles over a grid with quadratic B-splines, whose weights sum to one.

    `mass` and `momentum_x`, `momentum_y` therefore add up to the particles' own in every frame.
    `solid_area` is a particle's volume over the thickness of the flow. Along an axis with one of
    the `periods`, the grid is one period long and wraps round.
    """
    if period := periods[0] or periods[1]:
        cell = period / max(round(period / cell), 1)
    starts = position.min(1)
    for axis in np.flatnonzero(periods).tolist():
        images, position = _with_images(position, axis, periods[axis], _REACH * cell)
        t, velocity, mass, solid_area = (
            t[images],
            velocity[:, images],
            mass[images],
            solid_area[images],
        )
    times, frame = np.unique(t, return_inverse=True)
    corner = position.min(1, keepdims=True) - cell
    nearest, offset = np.divmod((position - corner) / cell + 0.5, 1)
    column, row = nearest.astype(int)
    shape = len(times), int(row.max()) + 2 + _SKY, int(column.max()) + 2
    refuse_oversize(int(np.prod(shape)), "The grid of these particles")
    weights = (1 - offset) ** 2 / 2, 0.5 + offset * (1 - offset), offset**2 / 2
    carried = {"mass": mass, "momentum_x": mass * velocity[0], "momentum_y": mass * velocity[1]}
    carried["solid_fraction"] = solid_area / cell**2
    fields: dict[str, np.ndarray] = {name: np.zeros(shape) for name in carried}
    for i, j in np.ndindex(3, 3):
        index = np.ravel_multi_index((frame, row + j - 1, column + i - 1), shape, mode="clip")
        share = weights[i][0] * weights[j][1]
        for name, amount in carried.items():
            fields[name] += np.bincount(index, share * amount, fields[name].size).reshape(shape)

    fraction: np.ndarray = fields["solid_fraction"]
    filled = fraction > fraction.max() / 2
    inner = np.asarray(binary_erosion(filled, np.ones((1, 3, 3))), bool)  # away from empty kernels
    usual = float(np.median(fraction[inner if np.any(inner) else filled]))
    dense = np.where(
        fraction > TUNING.observing.particle_dense_share * usual, fields["mass"], np.nan
    )
    fields |= {"u": fields["momentum_x"] / dense, "v": fields["momentum_y"] / dense}
    y, x = (corner[axis, 0] + cell * np.arange(shape[2 - axis]) for axis in (1, 0))
    # Beside a wall, part of the kernel is empty, and the surface would seem to dip.
    from_wall = np.minimum(x - position[0].min(), position[0].max() - x) / cell + _RADIUS
    fields["grains"] = fraction > usual / 2 * np.maximum(ndtr(from_wall / _KERNEL), 0.5)
    # The top-hat window with the kernel's variance is sqrt(3) cells wide.
    attributes = {"packing": usual, "window_steps": 3**0.5}
    variables = {name: (GRID, field) for name, field in fields.items()}
    once = {
        name: np.flatnonzero(axis >= start)[: round(period / cell)]
        for name, axis, start, period in zip("xy", (x, y), starts, periods, strict=True)
        if period
    }
    return xr.Dataset(variables, {"t": times, "y": y, "x": x}, attributes).isel(once)


def _with_images(
    position: np.ndarray, axis: int, period: float, reach: float
) -> tuple[np.ndarray, np.ndarray]:
    """Which particle each is, and the positions, with those near a periodic face repeated."""
    start = position[axis].min()
    wrapped = start + (position[axis] - start) % period
    copies = wrapped + period * np.array([[-1], [0], [1]])
    copy, particle = np.nonzero((copies > start - reach) & (copies < start + period + reach))
    position = position[:, particle]
    position[axis] = copies[copy, particle]
    return particle, position
