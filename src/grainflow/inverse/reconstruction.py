"""The fitted flow, at any point and on the input's own grid."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy.ndimage import map_coordinates

from grainflow.data.layout import positions
from grainflow.data.region import Region
from grainflow.data.scales import Scales
from grainflow.fields.mlp import MLP
from grainflow.inverse.model import Constants, Scaling, evaluate
from grainflow.physics.flow import length
from grainflow.physics.laws import Law
from grainflow.threads import side_by_side

_BATCH = 20_000

FIELDS = {
    "u": ("velocity along x", "{L}/{T}"),
    "v": ("velocity along y", "{L}/{T}"),
    "p": ("pressure; where grains rest it follows from the least-stress closure", "{P}"),
    "p_sd": ("standard deviation of the pressure", "{P}"),
    "tau_xx": ("deviatoric stress; tau_yy is its negative", "{P}"),
    "tau_xy": ("shear stress", "{P}"),
    "shear_rate": ("shear rate", "1/{T}"),
    "I": ("inertial number", "1"),
    "mu": ("the fitted law at I", "1"),
    "residual": ("stress that the law leaves unexplained, as a share of mu p; 0 at rest", "1"),
    "flowing": ("1 where grains flow and the law holds", "1"),
}


@dataclass(frozen=True)
class Reconstruction:
    network: MLP
    scaling: Scaling
    scales: Scales
    constants: Constants
    flowing_rate: float
    region: Region
    correction: np.ndarray
    """What the direct solve adds to the network's stress, as (3, t, y, x) on `region`."""

    corrected: bool
    """If not, the deviatoric stress is the law's."""

    deviation: np.ndarray | None
    """Of the pressure, as (t, y, x) on `region`. Results of format 1 have none."""

    @property
    def names(self) -> list[str]:
        return [name for name in FIELDS if name != "p_sd" or self.deviation is not None]

    def at(self, points: np.ndarray, law: Law) -> dict[str, np.ndarray]:
        """Every field at points (x, y, t), all in the input's units."""
        points = self.scales.inward(points)
        flow = evaluate(self.network, self.scaling, points)
        flow.value[2:] += self._sampled(self.correction, points)
        # Grains cannot pull. The tension check withholds a fit that needs more than traces of it.
        flow.value[2] = np.maximum(flow.pressure, 0)
        rate = length(flow.strain_rate, 1e-9)
        inertial = self.constants.inertial(rate, flow.pressure)
        mu, flowing = np.asarray(law(inertial)), rate > self.flowing_rate
        lawful = mu * flow.pressure * flow.strain_rate / rate
        if not self.corrected:
            flow.value[3:] = lawful
        residual = flowing * length(flow.deviator - lawful) / length(lawful, 1e-3)
        derived = rate / self.scales.time, inertial, mu, residual, flowing
        names = (name for name in FIELDS if name != "p_sd")
        fields = dict(zip(names, [*(flow.value * self.scales.of_fields), *derived], strict=True))
        if self.deviation is not None:
            fields["p_sd"] = self._sampled(self.deviation[None], points)[0] * self.scales.pressure
        return fields

    def on(self, grains: xr.DataArray, law: Law, unit_names: dict[str, str]) -> xr.Dataset:
        """The fields wherever `grains` is true, and NaN elsewhere."""
        chosen = np.flatnonzero(grains.values)
        fields: dict[str, np.ndarray] = {
            name: np.full(grains.size, np.nan, np.float32) for name in self.names[:-1]
        }
        fields["flowing"] = np.zeros(grains.size, np.int8)

        def fill(start: int) -> None:
            batch = chosen[start : start + _BATCH]
            for name, found in self.at(positions(grains, batch), law).items():
                fields[name][batch] = found

        side_by_side(fill, range(0, len(chosen), _BATCH))
        variables = {
            name: (grains.dims, fields[name].reshape(grains.shape), _attributes(name, unit_names))
            for name in self.names
        }
        return xr.Dataset(variables, grains.coords)

    def _sampled(self, grids: np.ndarray, points: np.ndarray) -> np.ndarray:
        axes = self.region.t, self.region.y, self.region.x
        index = [
            np.interp(p, a, np.arange(len(a))) for p, a in zip(points[::-1], axes, strict=True)
        ]
        return np.stack([map_coordinates(part, index, order=1, mode="nearest") for part in grids])


def _attributes(name: str, unit_names: dict[str, str]) -> dict[str, str]:
    meaning, unit = FIELDS[name]
    return {"long_name": meaning} | ({"units": unit.format(**unit_names)} if unit_names else {})
