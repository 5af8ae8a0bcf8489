"""A fitted layer, at any point and on the input's own."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from grainflow.data.layout import positions
from grainflow.physics.laws import Law
from grainflow.rheology.result.reconstruction import describe_field


@dataclass(frozen=True)
class LayerReconstruction:
    fields: xr.Dataset
    """On `depth`, in the input's units."""

    measured: xr.Dataset
    """`u` on `depth`."""

    top: float
    down: int
    """y = top + down depth"""

    def depth_of(self, points: np.ndarray) -> np.ndarray:
        return (points[1] - self.top) * self.down

    def contains(self, points: np.ndarray) -> np.ndarray:
        depth = self.depth_of(points)
        return (depth >= 0) & (depth <= self.fields["depth"].values[-1])

    def evaluate(self, points: np.ndarray, law: Law) -> dict[str, np.ndarray]:
        """Every field at points (x, y, t), which are (3, n)."""
        return self._at(self.depth_of(points), law)

    def tabulate(self, grains: xr.DataArray, law: Law, unit_names: dict[str, str]) -> xr.Dataset:
        """The fields wherever `grains` is true, and NaN elsewhere."""
        if "depth" in grains.dims:
            fields = self._at(grains["depth"].values, law)
        else:
            fields = self.evaluate(positions(grains, np.arange(grains.size)), law)
        variables = {}
        for name, flat in fields.items():
            field = np.where(grains.values, flat.reshape(grains.shape), np.nan).astype(np.float32)
            field = (field == 1).astype(np.int8) if name == "flowing" else field
            variables[name] = grains.dims, field, describe_field(name, unit_names)
        return xr.Dataset(variables, grains.coords)

    def _at(self, depth: np.ndarray, law: Law) -> dict[str, np.ndarray]:
        known = self.fields["depth"].values
        fields = {str(k): np.interp(depth, known, one.values) for k, one in self.fields.items()}
        flowing, mu = fields.pop("flowing") > 0.5, np.asarray(law(fields["I"]))
        borne = mu * fields["p"]
        missed = np.abs(np.abs(fields["tau_xy"]) - borne) / (borne + np.finfo(float).tiny)
        fields |= {"v": 0 * depth, "tau_xx": 0 * depth, "mu": mu, "residual": flowing * missed}
        return fields | {"flowing": flowing}
