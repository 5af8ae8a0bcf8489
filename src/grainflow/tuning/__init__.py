"""Every constant that shapes a result. Each result stores the values that it was made with.

Unless a field says otherwise, lengths are in flow depths H, times in sqrt(H / g), and stresses in
rho g H. docs/method.md gives the equations in which they stand.
"""

from dataclasses import dataclass, field

from grainflow.tuning.apparatus import Drums, Layers, Steady
from grainflow.tuning.budget import Budget, Intervals
from grainflow.tuning.checks import Checks
from grainflow.tuning.concentration import Colours, ProfileFit, Shares
from grainflow.tuning.film import Faults, Motion, Outline
from grainflow.tuning.forward import Forward, Verification
from grainflow.tuning.network import Loss, Network, PaperRecipe
from grainflow.tuning.observing import Boundaries, Observing, SurfaceSpeed
from grainflow.tuning.segregation import Parcels, Segregation, SegregationNetworks
from grainflow.tuning.stress import Grains, Slips, StressSolve


@dataclass(frozen=True)
class Tuning:
    """One set serves every flow. The groups follow the steps of a fit."""

    motion: Motion = field(default_factory=Motion)
    outline: Outline = field(default_factory=Outline)
    film_faults: Faults = field(default_factory=Faults)
    observing: Observing = field(default_factory=Observing)
    boundaries: Boundaries = field(default_factory=Boundaries)
    surface_speed: SurfaceSpeed = field(default_factory=SurfaceSpeed)
    steady: Steady = field(default_factory=Steady)
    drum: Drums = field(default_factory=Drums)
    layers: Layers = field(default_factory=Layers)
    network: Network = field(default_factory=Network)
    loss: Loss = field(default_factory=Loss)
    paper: PaperRecipe = field(default_factory=PaperRecipe)
    stress: StressSolve = field(default_factory=StressSolve)
    grains: Grains = field(default_factory=Grains)
    slips: Slips = field(default_factory=Slips)
    budget: Budget = field(default_factory=Budget)
    intervals: Intervals = field(default_factory=Intervals)
    checks: Checks = field(default_factory=Checks)
    forward: Forward = field(default_factory=Forward)
    verification: Verification = field(default_factory=Verification)
    segregation: Segregation = field(default_factory=Segregation)
    parcels: Parcels = field(default_factory=Parcels)
    shares: Shares = field(default_factory=Shares)
    colours: Colours = field(default_factory=Colours)
    profile_fit: ProfileFit = field(default_factory=ProfileFit)
    segregation_networks: SegregationNetworks = field(default_factory=SegregationNetworks)


TUNING = Tuning()
