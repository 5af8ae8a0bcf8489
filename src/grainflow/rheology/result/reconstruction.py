"""The fitted flow, at any point and on the input's own grid."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from grainflow.data.layout import GRID, positions
from grainflow.data.region import Region
from grainflow.physics.constitutive import effective_viscosity
from grainflow.physics.fields import FIELD_NAMES, Fields, Stress, length
from grainflow.physics.flow import FlowState, broadcast_points
from grainflow.physics.laws import Law
from grainflow.physics.scales import Scales
from grainflow.pinn.mlp import MLP
from grainflow.rheology.network.model import Scaling, evaluate, gives_deviator
from grainflow.rheology.problem import ScaledConditions
from grainflow.rheology.result.spans import is_long, sample_in_time, split_by_span
from grainflow.threads import side_by_side
from grainflow.tuning import TUNING

if TYPE_CHECKING:
    from grainflow.rheology.layers.reconstruction import LayerReconstruction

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
    conditions: ScaledConditions
    flowing_rate: float
    region: Region
    correction: Stress
    """What the stress solve adds to the network's stress, each part as (t, y, x) on `region`."""

    deviation: np.ndarray | None
    """Of the pressure, as (t, y, x) on `region`. Results of format 1 have none."""

    @property
    def names(self) -> list[str]:
        return [name for name in FIELDS if name != "p_sd" or self.deviation is not None]

    def contains(self, points: np.ndarray) -> np.ndarray:
        return self.region.contains(self.scales.scale(points))

    def evaluate(self, points: np.ndarray, law: Law) -> dict[str, np.ndarray]:
        """Every field at points (x, y, t), which are (3, n). All are in the input's units."""
        points = self.scales.scale(points)
        return self._derive(self._sample(points), points, law)

    def _sample(self, points: np.ndarray) -> np.ndarray:
        """The network's fields, and after them its strain rate."""
        flow = evaluate(self.network, self.scaling, points)
        return np.vstack([flow.value.stacked, flow.strain_rate])

    def _derive(self, sampled: np.ndarray, points: np.ndarray, law: Law) -> dict[str, np.ndarray]:
        value, strain_rate = Fields(sampled[:-2]), sampled[-2:]
        correction = self.region.interpolate(self.correction.stacked, points)
        stress = Stress(value.stress.stacked + correction)
        # Grains cannot pull. The tension check withholds a fit that needs more than traces of it.
        pressure, rate = np.maximum(stress.p, 0), length(strain_rate, 1e-9)
        inertial = self.conditions.inertial(rate, pressure)
        mu, flowing = np.asarray(law(inertial)), rate > self.flowing_rate
        of_law = effective_viscosity(mu, pressure, rate) * strain_rate
        deviator = stress.deviator if gives_deviator(self.network) else of_law
        scaled = value.with_stress(Stress.of(pressure, *deviator))
        scaled.velocity[...] += self.conditions.drum.velocity(points)
        fields = dict(zip(FIELD_NAMES, scaled.stacked * self.scales.of_fields.stacked, strict=True))
        fields |= {"shear_rate": rate / self.scales.time, "I": inertial, "mu": mu}
        missed = length(deviator - of_law) / length(of_law, TUNING.loss.least_rate)
        fields |= {"residual": flowing * missed, "flowing": flowing}
        if self.deviation is not None:
            (deviation,) = self.region.interpolate(self.deviation[None], points)
            fields["p_sd"] = deviation * self.scales.pressure
        return fields

    def tabulate(self, grains: xr.DataArray, law: Law, unit_names: dict[str, str]) -> xr.Dataset:
        """The fields wherever `grains` is true, and NaN elsewhere."""
        chosen = np.flatnonzero(grains.values)
        fields: dict[str, np.ndarray] = {
            name: np.full(grains.size, np.nan, np.float32) for name in self.names[:-1]
        }
        fields["flowing"] = np.zeros(grains.size, np.int8)

        def fill(batch: np.ndarray) -> None:
            points = self.scales.scale(positions(grains, batch))
            sampled = (
                sample_in_time(self._sample, points, batch % frame)
                if is_long(frames)
                else self._sample(points)
            )
            for name, found in self._derive(sampled, points, law).items():
                fields[name][batch] = found

        frame = grains[0].size if grains.dims == GRID else grains.size
        frames = grains.size // frame
        side_by_side(fill, split_by_span(chosen, frame, frames))
        variables = {
            name: (
                grains.dims,
                fields[name].reshape(grains.shape),
                describe_field(name, unit_names),
            )
            for name in self.names
        }
        return xr.Dataset(variables, grains.coords)


@dataclass(frozen=True)
class FittedFlow:
    """A reconstruction with its law, as a `Flow`."""

    reconstruction: Reconstruction | LayerReconstruction
    law: Law

    def evaluate(self, x: ArrayLike, y: ArrayLike, t: ArrayLike) -> dict[str, np.ndarray]:
        points, fitted = broadcast_points(x, y, t), self.reconstruction
        flat = points.reshape(3, -1)
        found = fitted.evaluate(flat, self.law)
        found["grains"] = fitted.contains(flat)
        return {name: values.reshape(points.shape[1:]) for name, values in found.items()}

    def at(self, x: ArrayLike, y: ArrayLike, t: ArrayLike) -> FlowState:
        found = self.evaluate(x, y, t)
        return FlowState(*(found[name] for name in FlowState._fields))


def describe_field(name: str, unit_names: dict[str, str]) -> dict[str, str]:
    meaning, unit = FIELDS[name]
    return {"long_name": meaning} | ({"units": unit.format(**unit_names)} if unit_names else {})
