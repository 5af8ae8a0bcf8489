"""Step 2: the stress solve, and the priors of what is fitted beside the law."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StressSolve:
    """Its grid, its weights and when it stops."""

    frames: tuple[int, int] = (24, 48)
    """The fewest and the most that are solved. The network is smooth in time."""
    most_cells: int = 80_000
    """In all frames. More are thinned to fewer frames, and only then to a coarser grid."""
    most_cells_per_frame: int = 5000
    """The same, for the band of one frame's matrix."""
    rough_frames: tuple[int, int] = (4, 8)
    """The first solve takes one frame in so many, and at least so many."""
    curve_nodes: tuple[float, float, int] = (1e-3, 3.0, 21)
    """From, to and how many: with 0, the I between which a change of mu is straight."""
    smooth_bend: float = 0.3
    """Any law may change by a quadratic in I / (I + this)."""
    knot_spacing: int = 2
    """Cells between the knots of the Airy function's cubic splines."""
    margin: int = 6
    """Cells round the grains, over which the Poisson solve continues the force."""
    ridge: float = 1e-7
    """Holds the splines that nothing touches."""
    least_stress_weight: float = 2e-3
    """Closes the resting zone, yet is too faint to pull on the flowing one."""
    least_mobility: float = 0.03
    """Below it the direction of shear is noise, and the closure takes over."""
    boundary_weight: float = 0.4
    """Against the law's, for a continuum."""
    boundary_weight_of_grains: float = 1.3
    """A loose top layer obeys no law, and its weight must still be borne."""
    depth_weight: tuple[float, float] = (0.3, 0.15)
    """(a, b): real grains miss the law more with depth, so squares weigh a / (p + b)."""
    surface_layer: float = 0.02
    """A pressure below which a relative change of it means nothing."""
    least_friction: float = 0.05
    """The same for mu."""
    outlier: float = 2.0
    """Times the median misfit: beyond it a point loses weight in the next pass."""
    passes: tuple[int, int] = (3, 8)
    """The fewest and the most of Gauss-Newton."""
    still: float = 1e-3
    """A pass that changes the curve by a smaller share is the last."""
    blocks: int = 10
    """Spans of time, or strips, that the jackknife leaves out in turn."""
    frames_per_block: int = 4
    """With fewer, frames are cut into strips."""
    settled: float = 0.02
    """Training ends once a solve changes the curve by a smaller share,"""
    settled_of_band: float = 0.25
    """or by less than this share of its band."""


@dataclass(frozen=True)
class Grains:
    """How real grains depart from the law. Pairs are a mean and a standard deviation.

    They are those of frictional spheres in particle simulations.
    """

    creep: tuple[float, float] = (0.07, 0.025)
    """How far below mu_s the slowest grains yield."""
    creep_inertial: float = 0.008
    """The I at which creep has faded to 1/e."""
    creep_depth: int = 40
    """Diameters: the depth of a flow for which those two hold."""
    misalignment: tuple[float, float] = (0.087, 0.007)
    """The stress across the strain rate, over p, in fast simple shear."""
    half_misaligned: float = 0.06
    """The I at which it is half that."""
    dilation: tuple[float, float] = (0.25, 0.05)
    """The share by which the packing falls for a unit of I."""
    loosest: float = 0.5
    """The I beyond which it falls no further."""
    wall_relief: tuple[float, float] = (-0.6, 0.2)
    """The side walls' drag over that of their friction, less one. Grains roll."""
    steady_wall_relief: tuple[float, float] = (-0.28, 0.08)
    """The same in a drum or a heap, where they never stop sliding."""
    wall_layer: tuple[float, float] = (0.08, 0.04)
    """The logarithm of the mean speed across the gap, over that at the wall."""
    agitation: float = 1.2
    """Diameters. A steady surface shears as if so many more grains lay on it."""
    outline: float = 0.08
    """Diameters by which their surface may lie from their outline."""
    edge_of_vectors: float = 0.3
    """Cells by which it may lie from the edge of the vectors."""
    fluctuation: float = 0.008
    """A continuum's velocities are fitted more closely than this, beyond their noise."""
    continuum_evidence: float = 5.3
    """The logarithm of the Bayes factor at which a continuum is as likely."""
    unlikely: float = 0.02
    """Data with a smaller probability of being grains are a continuum."""
    averages_out: float = 0.8
    """The share of their misfit that is fluctuation, and leaves the curve alone."""


@dataclass(frozen=True)
class Slips:
    """When the data overrule what was said of an input."""

    independent_errors: int = 70
    """The misfit counts as so many, however many points it has."""
    surprise: float = 2.4
    """Standard deviations by which the data must contradict a prior to widen it."""
    surprise_of_grains: float = 3.4
    """The same for real grains."""
    within_prior: float = 2.4
    """Data within so many of a prior's own deviations agree with it, however precise."""
    faint: tuple[float, float] = (2.0, 3.0)
    """Standard deviations between which a continuum's inputs go from kept to corrected."""
    widening: float = 2.0
    """A widened prior spans so many times the gap, and hardly pulls the estimate back."""
    rival: float = 6.0
    """An input whose chi-square is within this of the best explains the data as well."""
    hidden_tilt: float = 1.0
    """Degrees. A network hides half of a tilt, and the rest passes for other slips."""
    any_offset: float = 3.0
    """The deviation of a continuum's surface, in units of its uncertainty."""
    any_wall_friction: tuple[float, float] = (0.2, 0.3)
    """The prior of one that is fitted."""
    negligible: float = 1e-3
    """The deviation of a departure that a continuum does not have."""
