"""Step 3: the error budget."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    """One standard deviation each, unless a field says otherwise."""

    level: float = 0.006
    """The method's floor, as a share of mu."""
    bend: float = 0.007
    """Its floor in the bend of a continuum's curve."""
    local_law: float = 0.0035
    """In mu: how far real grains depart from their curve in another apparatus."""
    local_law_at_rest: float = 0.008
    """How much further at I = 0, where creep hides mu_s."""
    creeping: float = 0.19
    """The I from which that part grows."""
    grid: float = 0.15
    """The share of I that a grid misjudges, over the root of its step."""
    thin_layers: float = 0.2
    """The same again at the fast end of a continuum."""
    fastest: float = 2.0
    """Times the 90th percentile of I. That error grows no further."""
    silhouette: float = 0.15
    """The relative error in the I of fast grains, from an outline that was found in pictures."""
    agitation: float = 0.1
    """The same from the agitated grains at the top of a drum or a steady layer."""
    unoutlined: int = 2
    """A mask gives a thin layer's depth as a grid so much coarser would."""
    feedback: float = 0.5
    """The share of the last stage's change that the network's velocities still lack."""
    uncorrected: float = 0.1
    """The share of a slip that stays in a network which first trained with it."""
    surface_load: float = 0.1
    """The pressure on a surface, as a share of the uncertainty of its place,"""
    finest_surface: float = 0.006
    """which counts up to this."""
    common_misfit: float = 0.1
    """At 0 the misfits of runs would be independent, and at 0.5 one and the same."""
    pressure_per_misfit: float = 3.0
    """A misfit shows only a part of the stress's error. The rest balances itself."""
    pressure_at_rest: float = 0.3
    """Of mu p, which bounds the stress that the closure has to guess."""
    grain_diameter: str = "3%"
    """Of measured data, where the user states none: a supplier's sieve range."""
    packing: str = "2%"
    """A weighed sample in a measured volume."""
    scale: str = "0.5%"
    """A ruler in the picture."""
    frame_interval: str = "0.1%"
    """A camera's clock."""
    velocity: str = "1.5%"
    """The bias of PIV on grains."""
    wall_gap: str = "2%"
    """Spacers, and glass that bows."""
    wall_friction: str = "10%"
    """A tilted-plate test."""
    lid: str = "1%"
    """Its pressure and its shear stress: a weighed lid, and a force or torque sensor."""
    slope: str = "0.2deg"
    """A spirit level or a plumb line."""


@dataclass(frozen=True)
class Intervals:
    """What may be said of a parameter."""

    identified: float = 0.10
    """The largest half-width, over the value, of one that is identified."""
    weak: float = 0.50
    """The same for one that is weak."""
    unbounded: int = 10
    """Times its value: the prior's width for one that has no upper bound."""
