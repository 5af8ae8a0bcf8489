"""Size segregation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Segregation:
    """The classical solvers, and the fit to profiles."""

    cells: tuple[int, int] = (800, 4000)
    """The fewest and the most of a transient column."""
    cells_per_front: int = 12
    """Across the width of a front, between those limits."""
    tolerances: tuple[float, float] = (1e-7, 1e-9)
    """Relative and absolute, of the time steps."""
    unsettled: float = 0.1
    """The share of its change that a column has left at its segregation time."""
    blocks: int = 20
    """Runs of neighbouring points that the jackknife leaves out in turn."""
    reach: int = 100
    """Coefficients are sought within this factor of the model's own."""
    misfit: float = 0.03
    """The RMS error in c, beyond the scatter, at which a fit fails its check."""
    tiled: float = 0.1
    """Of half a bin: how far a row may be from its centre, as rounding leaves it."""
    smoothing_allowance: float = 1.5
    """Times the noise: how far a measured shear rate may lie from its smoothed curve."""


@dataclass(frozen=True)
class SegregationNetworks:
    """The PINNs. Each is checked against the classical solver."""

    tolerances: tuple[float, ...] = (2e-3, 1e-2, 3e-2, 0.05)
    """In c: a steady column, a transient one, a heap, the published recipe."""
    steady_rounds: tuple[int, int] = (20, 15)
    """Rounds of Levenberg-Marquardt, and the steps in each."""
    steady_enough: float = 1e-10
    """The loss at which they stop."""
    width: int = 40
    """Units in each hidden layer of the network for a transient or a heap."""
    depth: int = 4
    """Its hidden layers."""
    gains: tuple[float, float, float] = (3.0, 1.3, 0.1)
    """Of its first, hidden and last weights at the start."""
    amplitude: float = 4.0
    """The logit of c for an output of one."""
    profiles: int = 6
    """In a batch."""
    steps: int = 6000
    """Of SOAP."""
    rate: float = 1e-2
    """Its peak learning rate."""
    weights: tuple[float, float] = (0.25, 3.0)
    """Of the flux at the top, and of the starting profile, against the balance."""
