"""A curve that assumes no formula, against which the others are judged."""

from typing import ClassVar

from grainflow.arrays import Array, namespace
from grainflow.physics.laws.base import Law
from grainflow.physics.parameters import Parameter, Unknown


class FreeForm(Law):
    """A rising curve with no formula: straight between its values at `NODES`."""

    NAME = "free-form"

    NODES: ClassVar[tuple[float, ...]] = (0, 0.015, 0.04, 0.08, 0.14, 0.22, 0.35, 0.6, 1.2)

    mu_a: Parameter = Unknown(0.40, (0.0, 5.0))
    mu_b: Parameter = Unknown(0.42, (0.0, 5.0))
    mu_c: Parameter = Unknown(0.44, (0.0, 5.0))
    mu_d: Parameter = Unknown(0.47, (0.0, 5.0))
    mu_e: Parameter = Unknown(0.50, (0.0, 5.0))
    mu_f: Parameter = Unknown(0.53, (0.0, 5.0))
    mu_g: Parameter = Unknown(0.56, (0.0, 5.0))
    mu_h: Parameter = Unknown(0.60, (0.0, 5.0))
    mu_i: Parameter = Unknown(0.64, (0.0, 5.0))

    positive = increasing = tuple(f"mu_{letter}" for letter in "abcdefghi")

    def __call__(self, inertial: Array) -> Array:
        values = list(self.parameters.values())
        xp = namespace(inertial, *values)
        return xp.interp(inertial, xp.asarray(self.NODES), xp.asarray(values))


LAW = FreeForm
