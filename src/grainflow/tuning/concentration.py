"""Measured concentrations, and the fit to them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ProfileFit:
    """A closure's coefficients from profiles or a deposit."""

    step: float = 1e-3
    """Relative, of the forward differences. The time steps' error is far smaller."""
    settled: float = 1e-4
    """The relative change of the misfit, or of the coefficients, at which the search stops."""
    trials: int = 60
    """The most steps of that search."""
    deposit_cells: int = 400
    """Along a heap, on which its deposit is averaged into bins."""
    feed_gap: float = 0.1
    """In c, between the deposit's mean and the feed: twice the most in Duan et al. (2021)."""
