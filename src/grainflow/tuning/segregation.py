"""Size segregation."""

from dataclasses import dataclass

type Misses = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Segregation:
    """The default closure, the classical solvers, and the fit to profiles."""

    surface_load: float = 1.5
    """Layers of grains: the load that the default closure adds at a free surface."""
    loosening: float = 0.1
    """The I at which it halves the velocity."""
    packing: tuple[float, float, float] = (0.565, 0.2, 0.64)
    """Of flowing spheres of one size, its gain with their relative variance, and its limit."""
    likeness: tuple[float, float] = (0.1, 0.3)
    """Logarithms of the size and density ratios within which size-density is brought to zero."""
    heap_depths: tuple[float, float] = (0.0, 15.0)
    """Layers of grains: the loads under which the closures of heaps were measured."""
    heap_depth: float = 4.1
    """A heap's flowing depth over d, at a feed rate of d sqrt(g d)."""
    percolation_misses: Misses = ((0.5, 2.0), (0.625, 1.6))
    """The least and greatest factor on its velocity that data need: on a heap, then elsewhere."""
    heap_model_misses: Misses = ((0.67, 1.5), (0.2, 1.2))
    """The same for the closures that were measured on heaps,"""
    force_misses: Misses = ((0.67, 12.0), (0.67, 12.0))
    """for the force model,"""
    trewhela_misses: Misses = ((0.06, 1.2), (0.06, 1.2))
    """and for Trewhela's."""
    rough: int = 6
    """Times fewer cells, for the solves that give the band."""
    rough_steps: float = 100.0
    """Times the tolerance of the time steps, for those and for the settling time."""
    trials: int = 7
    """Values that a search tries before it refines."""
    search_tolerance: float = 2e-3
    """Of the step between them."""
    local_miss: float = 0.1
    """In c, where it is a half: what no factor on the velocity explains, as beside a bed."""
    cells: tuple[int, int] = (800, 4000)
    """The fewest and the most of a transient column."""
    cells_per_front: int = 12
    """Across the width of a front, between those limits."""
    shock: float = 20.0
    """A front that would need so many times the most cells is a shock, and gets the fewest."""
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

    steady: tuple[float, float] = (2e-3, 2e-3)
    """Errors in c of a steady column: one that earns the next effort, and one that fails."""
    transient: tuple[float, float] = (5e-3, 1e-2)
    """The same for a transient one,"""
    heap: tuple[float, float] = (3e-2, 3e-2)
    """for a heap,"""
    published: tuple[float, float] = (0.05, 0.05)
    """and for the published recipe."""
    steady_rounds: tuple[int, int] = (20, 15)
    """Rounds of Levenberg-Marquardt, and the steps in each."""
    steady_enough: float = 1e-10
    """The loss at which they stop."""
    efforts: tuple[tuple[int, int, float], ...] = ((32, 2400, 2.5e-2), (48, 10_000, 1e-2))
    """Width, steps and peak rate for a transient or a heap. The second follows a miss."""
    depth: int = 3
    """Its hidden layers."""
    units: int = 16
    """In which the height meets the time, or the distance along the heap."""
    gains: tuple[float, float, float] = (5.0, 1.3, 1.0)
    """Of its first, hidden and last weights at the start."""
    amplitude: float = 0.5
    """The logit of c for an output of one."""
    profiles: int = 12
    """In a batch."""
    weights: tuple[float, float] = (0.25, 3.0)
    """Of the flux at the top, and of the starting profile, against the balance."""


@dataclass(frozen=True)
class Parcels:
    """A mixture in a plane flow."""

    spacing: float = 0.5
    """Mean diameters between parcels,"""
    parcels: tuple[int, int] = (3000, 20_000)
    """as long as there are between so many."""
    reach: float = 3.0
    """Spacings beyond which two parcels are no neighbours."""
    staggering: float = 1.27
    """Neighbours lie a little to the side of each other, and so diffuse this much faster."""
    frames: int = 60
    """That are kept, after the first."""
    portions: int = 40
    """In which a discharge is reported, each of at least so many parcels."""
    shown: float = 1.5
    """Spacings: the step of their grid,"""
    most_shown: int = 200
    """which has at most so many points along a side."""
    turn: float = 0.5
    """The most by which a step turns or stretches a parcel,"""
    fast: float = 0.95
    """in this share of the flow."""
    flowing: float = 0.1
    """Of the shear rate at that quantile. Slower grains do not set the step."""
    seldom: int = 8
    """They exchange once in so many steps."""
    least_load: float = 1e-3
    """Layers of grains, at a free surface."""
    leaving: float = 0.02
    """Of the typical speed. Slower parcels at the edge of the grid have met a wall,"""
    grazing: float = 0.3
    """as have those that cross it with a smaller share of their own speed."""
    draining: float = 0.05
    """Once this share of the grains has left, the degree is that of the discharge."""
    inflow: float = 0.3
    """The share by which the grains may outgrow the parcels before others must have entered."""
    beyond: float = 1e-2
    """The weight, in a stream function, of velocities that are continued beyond the grains."""
    among: float = 0.1
    """A parcel starts where at least this share of the nearest points hold grains."""
    least_closed: float = 0.5
    """The share of a steady flow whose streamlines must close."""
    stagnant: float = 0.05
    """Of the RMS speed. Slower parcels are no longer held to their streamline."""
    fewest_grains: int = 4
    """Across the flow."""
    other_size: float = 1.5
    """The factor between the mixture's diameter and the flow's own that earns a remark."""
