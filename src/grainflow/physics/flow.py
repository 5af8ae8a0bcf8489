"""Balances of planar, incompressible granular flow, per unit of bulk density.

A vector holds its components on the first axis. A traceless symmetric tensor is the pair (xx, xy).
"""

from typing import NamedTuple

from grainflow.arrays import Array, namespace


class FlowPoint(NamedTuple):
    """The fields (u, v, p, tau_xx, tau_xy) and their first derivatives, at any number of points."""

    value: Array
    dx: Array
    dy: Array
    dt: Array

    @property
    def velocity(self) -> Array:
        return self.value[:2]

    @property
    def pressure(self) -> Array:
        return self.value[2]

    @property
    def deviator(self) -> Array:
        return self.value[3:]

    @property
    def acceleration(self) -> Array:
        return self.dt[:2] + self.value[0] * self.dx[:2] + self.value[1] * self.dy[:2]

    @property
    def strain_rate(self) -> Array:
        """The traceless part of 2D, whose length is the shear rate."""
        return _pair(self.dx[0] - self.dy[1], self.dy[0] + self.dx[1])

    @property
    def divergence(self) -> Array:
        return self.dx[0] + self.dy[1]

    @property
    def grad_p(self) -> Array:
        return _pair(self.dx[2], self.dy[2])

    @property
    def div_stress(self) -> Array:
        return _pair(self.dx[3] + self.dy[4], self.dx[4] - self.dy[3])


def _pair(first: Array, second: Array) -> Array:
    return namespace(first).stack([first, second])


def length(pair: Array, floor: Array = 0.0) -> Array:
    """Euclidean length. A positive `floor` keeps its derivative finite at zero."""
    return (pair[0] ** 2 + pair[1] ** 2 + floor**2) ** 0.5


def inertial_number(shear_rate: Array, pressure: Array, diameter: Array, density: Array) -> Array:
    """I, from the diameter and the density of the grains themselves."""
    return diameter * shear_rate * (density / pressure) ** 0.5


def side_wall_force(velocity: Array, pressure: Array, gap: Array, creep: Array) -> Array:
    """Drag of two side walls per unit of their friction. It fades below the speed `creep`."""
    return -2 * pressure / gap * velocity / length(velocity, creep)


def momentum(at: FlowPoint, body_force: Array) -> Array:
    """Force per unit mass left unbalanced."""
    return at.acceleration + at.grad_p - at.div_stress - body_force
