"""The stress of the mu(I) rheology (Jop, Forterre & Pouliquen 2006), as each solver needs it.

    tau = mu(I) p 2D / shear rate,        I = d shear rate / sqrt(p / rho_grain)

Scalars are (n,), and `direction` is 2D / shear rate, as (2, n).
"""

from grainflow.arrays import Array
from grainflow.physics.fields import Stress


def inertial_number(shear_rate: Array, pressure: Array, diameter: Array, density: Array) -> Array:
    """I, from the diameter and the density of the grains themselves."""
    return diameter * shear_rate * (density / pressure) ** 0.5


def shear_stress(mu: Array, pressure: Array) -> Array:
    """|tau| = mu p"""
    return mu * pressure


def effective_viscosity(mu: Array, pressure: Array, shear_rate: Array) -> Array:
    """eta in tau = eta 2D."""
    return shear_stress(mu, pressure) / shear_rate


def yield_condition(mu: Array, direction: Array) -> Stress:
    """The coefficients of tau . direction - mu p, which the law makes zero."""
    return Stress.of(p=-mu, tau_xx=direction[0], tau_xy=direction[1])


def alignment_condition(across: Array, direction: Array) -> Stress:
    """The coefficients of tau x direction - across p. The plain law has `across` = 0."""
    return Stress.of(p=-across, tau_xx=direction[1], tau_xy=-direction[0])
