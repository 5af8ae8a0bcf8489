"""Drums and steady layers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Steady:
    """The mean over time."""

    parts: int = 5
    """Consecutive spans of the record, whose scatter gives the error of the mean."""
    seen: float = 0.5
    """The share of its time among grains for which a cell needs a vector."""
    spurious: float = 5.0
    """Mean absolute deviations beyond which a vector is left out of its cell's mean."""


@dataclass(frozen=True)
class Drums:
    """How one is found, and what its walls do."""

    vectors: int = 3000
    """The most in which rigid rotation is sought."""
    least_vectors: int = 100
    """Fewer do not resolve the flowing layer."""
    trials: int = 24
    """Patches from which the search starts."""
    patch: int = 20
    """The fewest vectors that make a rigid part."""
    rigid_share: float = 0.25
    """Of the vectors, which must turn rigidly."""
    rigid_misfit: float = 0.15
    """How far they may miss that, over the spread of their speeds."""
    alike: float = 2.0
    """Times the most by which they miss it. Other vectors within that turn rigidly too."""
    rim_cells: int = 3
    """Over which the bed ends at the rim."""
    least_fill: float = 0.08
    """The least share of the rim that the bed covers, or leaves bare."""
    least_inside: float = 0.5
    """The share of the vectors that must lie inside the radius."""
    rim_margin: float = 1.5
    """Cells from the rim within which the grains' edge is no free surface."""
    tolerance: float = 0.05
    """By which a stated rate may miss the bed's, and a stated axis, over the radius."""
    halted: float = 0.4
    """Of the mean flow. In a slower frame the layer has all but stopped."""
    halted_share: float = 0.05
    """A drum with more such frames avalanches."""


@dataclass(frozen=True)
class Layers:
    """Steady layers, which are solved for without a network."""

    fewest_points: int = 6
    """Depths in a profile."""
    most_points: int = 100
    """More are averaged in so many bins."""
    most_above: float = 0.3
    """The share of a profile's rows that may lie in the air."""
    grains_deep: tuple[int, int] = (3, 600)
    """Beyond these a profile's unit is wrong."""
    fastest: float = 2.0
    """The same for its mean I."""
    lid_friction: tuple[float, float] = (0.05, 2.0)
    """The same for a lid's shear stress over its pressure."""
    even: float = 0.02
    """Rows this evenly spaced, from half a step down, tile the layer."""
    uniform: float = 0.04
    """Of the range of speeds: a field that varies less along x and in time is one profile,"""
    steady: float = 0.003
    """if its acceleration is also worth less than this in mu."""
    cells: int = 400
    """Across the layer."""
    least_mu: float = 0.02
    """Where side walls would bear more than all the shear stress."""
    least_noise: float = 3e-4
    """Of the range of speeds."""
    least_shear: float = 3.0
    """Times the noise: the least range of speeds."""
    flowing: float = 0.05
    """Of the largest shear rate. Slower grains count as resting."""
    strips: int = 8
    """Of depth, which the jackknife leaves out in turn."""
    smooth_errors: int = 4
    """What the model misses beyond the noise counts as so many independent errors."""
    own_level: tuple[float, float] = (0.001, 0.004)
    """In mu: how far one run may lie from the others' curve, for a continuum and for grains."""
    level: float = 0.015
    """Of mu: how far all layers of real grains may lie from their curve in uniform shear."""
    top: float = 0.3
    """Diameters: the standard deviation of the place from which depth is measured."""
    least_amplitude: float = 0.02
    """A is sought above it, since the profile does not respond to A at 0."""
    non_local: float = 12.0
    """The gain in chi-square from which a profile is taken to be non-local."""
    any_amplitude: float = 2.0
    """The deviation of its prior."""
    any_base_speed: float = 100.0
    """The same for the speed at the base, over the range of speeds."""
    loose_top: float = 2.0
    """Diameters. The I of a non-local layer's top grains says nothing of the curve."""
    start_rate: float = 0.2
    """Of the largest shear rate. The first guess of the law is from parts that shear faster."""
    start_pull: float = 0.003
    """In mu: what it costs that guess to double a parameter."""
    passes: int = 30
    """The most of Gauss-Newton."""
    still: float = 0.02
    """A pass that gains less chi-square is the last."""
    misfit: float = 0.05
    """Of the range of speeds: the error beyond the noise at which a profile is not explained."""
    bins: int = 6
    """The most (I, mu) points that one layer shows."""
    in_bin: int = 3
    """The fewest depths that make one."""
