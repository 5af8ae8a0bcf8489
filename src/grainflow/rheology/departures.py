"""How a flow departs from the ideal: slips in its inputs, and what real grains do beyond mu(I).

Scalars are (n,), and vectors (2, n).
"""

from collections.abc import Mapping
from typing import NamedTuple

from grainflow.apparatus import Drum
from grainflow.arrays import Array, namespace
from grainflow.physics.balances import momentum_residual, side_wall_drag
from grainflow.physics.fields import Jet, length
from grainflow.physics.laws import Law
from grainflow.rheology.problem import ScaledConditions
from grainflow.tuning import TUNING

SLIPS = ("slope", "frame_interval", "velocity", "scale")
OF_GRAINS = ("creep", "misalignment", "dilation")
_LEAST_OF_MU = 0.1
"""Creep never takes more than the rest."""


class Departures(NamedTuple):
    """All are zero for exact inputs and a continuum that obeys the law."""

    wall_drag: Array = 0.0
    """mu_w H / W, beyond that of the declared side walls."""

    slope: Array = 0.0
    """Radians, beyond the declared slope."""

    frame_interval: Array = 0.0
    velocity: Array = 0.0
    scale: Array = 0.0
    """These three are logarithms of the true size over the declared one. The length scale
    stretches the velocities too."""

    creep: Array = 0.0
    misalignment: Array = 0.0
    dilation: Array = 0.0

    @classmethod
    def among(cls, values: Mapping[str, float]) -> Departures:
        return cls(*(values.get(name, 0.0) for name in cls._fields))

    def inertial(self, conditions: ScaledConditions, shear_rate: Array, pressure: Array) -> Array:
        """I, with the shear rate times the factor a on the velocities."""
        gain = namespace(self.velocity).exp(self.velocity)
        return conditions.inertial(gain * shear_rate, pressure)

    def acceleration(self, at: Jet, drum: Drum, points: Array) -> Array:
        """With factors a on u, b on t and s on lengths, and u relative to a drum's w = omega x r:

        s ((a / b) du/dt + a^2 u . grad u + a (w . grad u + omega x u) + omega x w)
        """
        exp, carried = namespace(self.velocity).exp, drum.velocity(points)
        gain, unsteady = exp(self.velocity), at.dt.velocity
        turning = carried[0] * at.dx.velocity + carried[1] * at.dy.velocity + drum.turn(at.velocity)
        own = exp(-self.frame_interval) * unsteady + gain * (at.acceleration - unsteady)
        return exp(self.scale) * (gain * (own + turning) + drum.turn(carried))

    def gravity(self, conditions: ScaledConditions) -> Array:
        """As declared, turned by `slope`."""
        xp, (along, up) = namespace(self.slope, conditions.gravity), conditions.gravity
        cos, sin = xp.cos(self.slope), xp.sin(self.slope)
        return xp.stack([cos * along - sin * up, sin * along + cos * up])

    def imbalance(
        self,
        at: Jet,
        points: Array,
        conditions: ScaledConditions,
        wall_friction: Array,
        inertial: Array,
    ) -> Array:
        """The force left unbalanced, with the density rho (1 - dilation I):

        (1 - dilation I) (Du/Dt - g) + grad p - div tau + 2 (mu_w / W + wall_drag) p u / |u|
        """
        density = 1 - self.dilation * namespace(inertial).minimum(inertial, TUNING.grains.loosest)
        acceleration = self.acceleration(at, conditions.drum, points)
        inertia = density * (acceleration - self.gravity(conditions))
        walls = wall_friction / conditions.wall_gap + self.wall_drag
        drag = side_wall_drag(at.velocity, at.pressure, walls, conditions.sliding_speed)
        return momentum_residual(at, at.acceleration - inertia + drag)

    def friction(self, law: Law, conditions: ScaledConditions, inertial: Array) -> Array:
        """mu(I) - creep exp(-I / I_c): beside flowing grains, slow ones yield below mu_s."""
        fading = inertial / (TUNING.grains.creep_inertial * creep_size(conditions))
        mu, xp = law(inertial), namespace(fading)
        return xp.maximum(mu - self.creep * xp.exp(-fading), _LEAST_OF_MU * mu)


def creep_size(conditions: ScaledConditions) -> Array:
    """Non-local theories make creep's reach in I and in mu grow as (d / H)^(2/3)."""
    return (TUNING.grains.creep_depth * conditions.diameter) ** (2 / 3)


def stress_across(at: Jet, inertial: Array) -> Array:
    """The stress across the strain rate, over p, for a unit of misalignment.

        -(omega / shear rate) I / (I + I_m)

    The contacts' axes are carried round by the spin omega, and so lead the strain rate's.
    """
    spin = at.spin / length(at.strain_rate, TUNING.loss.least_rate)
    half = TUNING.grains.half_misaligned
    return -namespace(spin).clip(spin, -1, 1) * inertial / (inertial + half)
