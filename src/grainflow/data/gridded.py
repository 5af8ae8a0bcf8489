"""Fields on a grid, as a `Flow`."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from grainflow.data.layout import GRID, valid
from grainflow.data.region import Region, nearest_filled
from grainflow.physics.fields import Fields, Jet, length
from grainflow.physics.flow import FlowState, broadcast_points


class GriddedFlow:
    """Linear between the points and the frames of u, v and p, whose axes rise evenly."""

    def __init__(self, fields: xr.Dataset) -> None:
        t, y, x = (fields[name].values for name in GRID)
        self._region = region = Region(t, y, x, valid(fields))
        grids = np.array([fields[name].values for name in "uvp"])
        for frame, inside in enumerate(region.inside):
            grids[:, frame] = nearest_filled(grids[:, frame], inside)
        dy, dx = map(Fields, np.gradient(grids, region.y, region.x, axis=(2, 3)))
        shear_rate = length(Jet(Fields(grids), dx, dy, Fields(0)).strain_rate)
        self.grids = np.concatenate([grids, shear_rate[None]])
        """u, v, p and the shear rate, as (4, t, y, x), continued beyond the grains."""

    def at(self, x: ArrayLike, y: ArrayLike, t: ArrayLike) -> FlowState:
        points = broadcast_points(x, y, t)
        flat = points.reshape(3, -1)
        found = *self._region.interpolate(self.grids, flat), self._region.contains(flat)
        return FlowState(*(values.reshape(points.shape[1:]) for values in found))
