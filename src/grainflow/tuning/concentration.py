"""Measured concentrations, and the fit to them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Shares:
    """From grains to profiles."""

    spans: int = 20
    """Of time, unless their length is given."""
    fringe: float = 0.1
    """Of the solids, at either end. The rest is continued evenly to the bed and to the surface."""
    one_species: float = 1.38
    """The most that its largest grain is over its smallest: 15% either way, and rounding."""
    size_gaps: tuple[float, float] = (1.03, 1.1)
    """Ratios of neighbouring sizes: the least that parts a wider range, and one that parts any."""
    rare_gap: float = 8.0
    """Times the mean gap between sizes. One of the first kind that is narrower may be chance."""
    same_size: float = 1.03
    """Types whose diameters are within this ratio keep the order of their numbers."""


@dataclass(frozen=True)
class Colours:
    """Two kinds of grain in a picture. Lengths are in small grains."""

    most_pictures: int = 400
    """That are measured, evenly over a film."""
    resolved: tuple[int, int] = (4, 12)
    """Pixels. A smaller grain counts as the first, and a larger one is shrunk to the second."""
    learnt_pixels: int = 50_000
    """From which the two kinds and the light are learnt,"""
    rounds: int = 12
    """in so many rounds."""
    shadow: float = 0.5
    """Of a kind's usual brightness at that place. A darker pixel is a gap between grains."""
    rim: float = 0.4
    """A thinner dark line is the shaded rim of a light grain."""
    blob: float = 0.7
    """A patch that holds a disc of this size may be a grain,"""
    least_in_blobs: float = 0.3
    """and a kind with less of its area in such patches is the gaps between grains."""
    least_parting: float = 0.75
    """The share of the variance that lies between the kinds. One bell curve, halved, has 0.64."""
    least_contrast: tuple[float, float] = (0.06, 1.4)
    """Between the kinds: the distance in chromaticity, or the ratio of brightness."""
    hue_agreement: float = 0.5
    """The least cosine between the hue that is named and that of the grains."""
    thin_deposit: float = 0.1
    """Of its greatest thickness. Where it is thinner, a deposit has ended."""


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
