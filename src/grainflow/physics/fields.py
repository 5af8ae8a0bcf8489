"""The fields of a plane flow, by name. Only this module knows the order in which they are stacked.

A vector holds (x, y) on its first axis, and a traceless symmetric tensor holds (xx, xy). The
other axes are the points. Stresses are per unit of bulk density.
"""

from collections.abc import Callable
from typing import NamedTuple

from grainflow.arrays import Array, namespace


def stack(*parts: Array) -> Array:
    """Numbers and arrays of points, as the components of one array."""
    xp = namespace(*parts)
    return xp.stack(xp.broadcast_arrays(*parts))


def length(pair: Array, floor: Array = 0.0) -> Array:
    """Euclidean length. A positive `floor` keeps its derivative finite at zero."""
    return (pair[0] ** 2 + pair[1] ** 2 + floor**2) ** 0.5


class Stress(NamedTuple):
    """sigma = -p 1 + tau, with tau_yy = -tau_xx. Coefficients of a stress take the same form."""

    stacked: Array
    """(3, ...)"""

    @classmethod
    def of(cls, p: Array = 0.0, tau_xx: Array = 0.0, tau_xy: Array = 0.0) -> Stress:
        return cls(stack(p, tau_xx, tau_xy))

    @property
    def p(self) -> Array:
        return self.stacked[0]

    @property
    def tau_xx(self) -> Array:
        return self.stacked[1]

    @property
    def tau_xy(self) -> Array:
        return self.stacked[2]

    @property
    def deviator(self) -> Array:
        return self.stacked[1:]

    def dot(self, other: Stress) -> Array:
        return (self.stacked * other.stacked).sum(0)


class Fields(NamedTuple):
    """The velocity and the stress. Their units, or coefficients of them, take the same form."""

    stacked: Array
    """(5, ...), or (3, ...) without the deviatoric stress."""

    @classmethod
    def of(
        cls,
        u: Array = 0.0,
        v: Array = 0.0,
        p: Array = 0.0,
        tau_xx: Array = 0.0,
        tau_xy: Array = 0.0,
    ) -> Fields:
        return cls(stack(u, v, p, tau_xx, tau_xy))

    @property
    def u(self) -> Array:
        return self.stacked[0]

    @property
    def v(self) -> Array:
        return self.stacked[1]

    @property
    def velocity(self) -> Array:
        return self.stacked[:2]

    @property
    def p(self) -> Array:
        return self.stacked[2]

    @property
    def tau_xx(self) -> Array:
        return self.stacked[3]

    @property
    def tau_xy(self) -> Array:
        return self.stacked[4]

    @property
    def deviator(self) -> Array:
        return self.stacked[3:]

    @property
    def stress(self) -> Stress:
        return Stress(self.stacked[2:])

    def with_stress(self, stress: Stress) -> Fields:
        return Fields(namespace(self.stacked).concatenate([self.velocity, stress.stacked]))


FIELD_NAMES = ("u", "v", "p", "tau_xx", "tau_xy")


class Jet(NamedTuple):
    """The fields and their first derivatives."""

    value: Fields
    dx: Fields
    dy: Fields
    dt: Fields

    def map(self, change: Callable[[Array], Array]) -> Jet:
        """With one function applied to each stacked array, as to select points."""
        return Jet(*(Fields(change(part.stacked)) for part in self))

    @property
    def velocity(self) -> Array:
        return self.value.velocity

    @property
    def pressure(self) -> Array:
        return self.value.p

    @property
    def deviator(self) -> Array:
        return self.value.deviator

    @property
    def acceleration(self) -> Array:
        """Du/Dt = du/dt + u . grad u"""
        return self.dt.velocity + self.value.u * self.dx.velocity + self.value.v * self.dy.velocity

    @property
    def strain_rate(self) -> Array:
        """The traceless part of 2D = grad u + its transpose, whose length is the shear rate."""
        return stack(self.dx.u - self.dy.v, self.dy.u + self.dx.v)

    @property
    def spin(self) -> Array:
        """Clockwise, so that it equals the shear rate in a layer that flows along x."""
        return self.dy.u - self.dx.v

    @property
    def divergence(self) -> Array:
        return self.dx.u + self.dy.v

    @property
    def grad_p(self) -> Array:
        return stack(self.dx.p, self.dy.p)

    @property
    def div_tau(self) -> Array:
        return stack(self.dx.tau_xx + self.dy.tau_xy, self.dx.tau_xy - self.dy.tau_xx)
