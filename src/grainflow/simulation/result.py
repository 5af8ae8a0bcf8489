"""The answer to a simulation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from grainflow.data.gridded import GriddedFlow
from grainflow.physics.flow import Flow


@dataclass(frozen=True)
class Simulation:
    observed: xr.Dataset
    """Velocities and the free surface: what `fit` reads."""

    truth: xr.Dataset
    """The pressure and the law's parameters: what `score` reads."""

    @cached_property
    def flow(self) -> Flow:
        return GriddedFlow(self.observed[["u", "v"]].assign(p=self.truth["p"]))

    def __str__(self) -> str:
        truth, sizes = self.truth, self.truth.sizes
        lines = [
            f"{self.observed.attrs['title']}: {sizes['t']} frames "
            f"to t = {truth['t'].values[-1]:g}, on {sizes['x']} × {sizes['y']} points."
        ]
        if "front" in truth:
            lines.append(f"The front, one grain thick, is at x = {truth['front'].values[-1]:.4g}.")
        if "outlet_width" in truth.attrs and sizes["t"] > 1:
            rate = -np.median(np.diff(truth["area"]) / np.diff(truth["t"]))
            width = truth.attrs["outlet_width"]
            lines.append(f"The outlet is {width:.4g} wide. Median flow rate, as area: {rate:.4g}.")
        if "layer_height" in truth.attrs:
            lines.append(f"The surface moves at {float(self.observed['u'][-1].max()):.4g}.")
        return "\n".join(lines)
