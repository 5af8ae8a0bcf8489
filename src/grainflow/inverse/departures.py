"""How a flow departs from the ideal: slips in its inputs, and what real grains do beyond mu(I)."""

from collections.abc import Mapping
from typing import NamedTuple

from grainflow.arrays import Array, namespace
from grainflow.inverse.model import Constants
from grainflow.physics.flow import FlowPoint, length, momentum, side_wall_force
from grainflow.physics.laws import Law

_CREEP_INERTIAL = 0.008
"""The I at which creep has faded to 1/e, in a flow `_REFERENCE_DEPTH` diameters deep."""

_REFERENCE_DEPTH = 40
_HALF_MISALIGNED = 0.06
"""The I at which the misalignment is half its limit."""

_LOOSEST = 0.5
"""Beyond this I, the packing is taken to fall no further."""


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

    def inertial(self, constants: Constants, shear_rate: Array, pressure: Array) -> Array:
        gain = namespace(self.velocity).exp(self.velocity)
        return constants.inertial(gain * shear_rate, pressure)

    def acceleration(self, at: FlowPoint) -> Array:
        """s (a / b) du/dt + s a^2 u . grad u, with factors a on u, b on t and s on lengths."""
        exp = namespace(self.velocity).exp
        unsteady = exp(self.scale + self.velocity - self.frame_interval)
        convective = exp(self.scale + 2 * self.velocity)
        return unsteady * at.dt[:2] + convective * (at.acceleration - at.dt[:2])

    def gravity(self, constants: Constants) -> Array:
        xp, (along, up) = namespace(self.slope, constants.gravity), constants.gravity
        cos, sin = xp.cos(self.slope), xp.sin(self.slope)
        return xp.stack([cos * along - sin * up, sin * along + cos * up])

    def imbalance(
        self, at: FlowPoint, constants: Constants, wall_friction: Array, inertial: Array
    ) -> Array:
        """The force left unbalanced, with the density rho (1 - dilation I):

        (1 - dilation I) (Du/Dt - g) + grad p - div tau + 2 (mu_w / W + wall_drag) p u / |u|
        """
        density = 1 - self.dilation * namespace(inertial).minimum(inertial, _LOOSEST)
        inertia = density * (self.acceleration(at) - self.gravity(constants))
        walls = wall_friction / constants.wall_gap + self.wall_drag
        drag = walls * side_wall_force(at.velocity, at.pressure, 1.0, constants.sliding_speed)
        return momentum(at, at.acceleration - inertia + drag)

    def friction(self, law: Law, constants: Constants, inertial: Array) -> Array:
        """mu(I) - creep exp(-I / I_c): beside flowing grains, slow ones yield below mu_s."""
        fading = inertial / (_CREEP_INERTIAL * creep_size(constants))
        mu, xp = law(inertial), namespace(fading)
        return xp.maximum(mu - self.creep * xp.exp(-fading), mu / 10)


OF_GRAINS = ("creep", "misalignment", "dilation")


def departures_in(values: Mapping[str, float]) -> Departures:
    return Departures(*(values.get(name, 0.0) for name in Departures._fields))


def creep_size(constants: Constants) -> Array:
    """Non-local theories make creep's reach in I and in mu grow as (d / H)^(2/3)."""
    return (_REFERENCE_DEPTH * constants.diameter) ** (2 / 3)


def stress_across(at: FlowPoint, inertial: Array) -> Array:
    """The stress across the strain rate, over p, for a unit of misalignment.

        -(omega / shear rate) I / (I + I_m)

    The contacts' axes are carried round by the spin omega, and so lead the strain rate's.
    """
    spin = (at.dy[0] - at.dx[1]) / length(at.strain_rate, 1e-3)
    return -namespace(spin).clip(spin, -1, 1) * inertial / (inertial + _HALF_MISALIGNED)
