"""The forces on a plane, incompressible granular flow, per unit mass. Vectors are (2, n)."""

import math

from grainflow.arrays import Array
from grainflow.physics.fields import Jet, length


def momentum_residual(at: Jet, body_force: Array) -> Array:
    """The force that is left unbalanced: Du/Dt + grad p - div tau - f."""
    return at.acceleration + at.grad_p - at.div_tau - body_force


def side_wall_drag(
    velocity: Array, pressure: Array, friction_over_gap: Array, sliding_speed: Array
) -> Array:
    """Of two walls a gap W apart (Jop et al. 2005).

        f = -2 (mu_w / W) p u / |u|

    It fades below `sliding_speed`, where the direction of sliding is noise.
    """
    return friction_over_gap * (-2 * pressure * velocity / length(velocity, sliding_speed))


def layer_stress(
    depth: Array, weight: float, slope: float, lid: tuple[float, float], friction_over_gap: float
) -> tuple[Array, Array]:
    """In a steady layer of `weight` rho g, below a `lid` with pressure P and shear stress T.

    p = P + rho g z cos(slope),        tau = T + rho g z sin(slope) - (mu_w / W) (P + p) z
    """
    pressure = lid[0] + weight * depth * math.cos(slope)
    braking = friction_over_gap * (lid[0] + pressure) * depth
    return pressure, lid[1] + weight * depth * math.sin(slope) - braking
