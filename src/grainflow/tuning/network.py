"""Step 1: the network and its training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Network:
    """Its shape, its batches and its schedule."""

    width: int = 40
    """Swish units in each hidden layer."""
    grown_width: int = 64
    """The same, once a continuum has proved too intricate for those."""
    intricate: float = 0.04
    """It has, if the law misses this share of its stress at the 90th percentile."""
    depth: int = 5
    """Hidden layers."""
    gains: tuple[float, float, float] = (2.6, 1.3, 0.13)
    """Of the first, hidden and last weights at the start."""
    bias_spread: float = 1.0
    """Of the first biases, which sets where the first features bend."""
    input_spread: float = 0.8
    """The standard deviation to which x, y and t are each stretched."""
    pressure_amplitude: float = 0.5
    """The pressure for an output of one. The velocity's is the typical speed."""
    stress_amplitude: float = 0.2
    """The same for the deviatoric stress."""
    collocation: int = 96
    """Points in a batch at which the equations are tested."""
    vectors: int = 288
    """Points in a batch at which the velocity is compared."""
    constraints: int = 32
    """Boundary conditions in a batch."""
    focus: float = 5.0
    """How much oftener than resting grains those at the typical speed are drawn, less one."""
    withheld: tuple[int, int] = (30, 4000)
    """One vector in so many is kept out of training, up to so many."""
    stage_steps: tuple[int, ...] = (1000, 2800, 2400, 2400, 2400)
    """A stress solve follows each stage."""
    stage_rates: tuple[float, ...] = (1.8e-2, 1.4e-2, 6e-3, 4e-3, 3e-3)
    """The peak learning rate of each."""
    warm_up: int = 100
    """Steps in which a stage's rate rises to its peak."""
    round_steps: int = 40
    """Steps in one compiled call, after which SOAP renews its bases."""
    soap_memory: float = 0.95
    """The decay of SOAP's moving averages."""
    law_from_step: int = 300
    """Before it the velocities mean nothing. After the first stage the solve sets the law."""
    wall_friction_start: float = 0.2
    """Where a fitted one starts."""


@dataclass(frozen=True)
class Loss:
    """The weights of its terms. That of momentum and of continuity is one."""

    corner: float = 0.05
    """Of the pseudo-Huber loss on the equations and the boundaries."""
    velocity_scale: tuple[float, float] = (0.22, 20.0)
    """Times the typical speed and the noise: the misfit of unit weight."""
    own_deviation: float = 3.0
    """Times a vector's own standard deviation, where the data give one: it adds to that misfit."""
    velocity_corner: tuple[float, float] = (0.04, 2.5)
    """Times the same two: the misfit beyond which a vector is spurious."""
    law_weight: float = 4.5
    """Of the yield condition and of the alignment."""
    law_pressure: tuple[float, float] = (0.3, 0.05)
    """(a, b) in a / (p + b), which makes the law's errors relative ones."""
    law_fades: float = 0.01
    """The pressure below which the law fades out."""
    boundary_weight: float = 3.0
    """Of the free surface, the walls and the sensors."""
    least_stress_weight: float = 0.01
    """Of the closure at rest, which is too faint to pull on flowing grains."""
    half_mobile: float = 0.6
    """Of the typical speed over H: the shear rate at which the law holds by half."""
    sliding_speed: float = 0.02
    """Of the typical speed. Below it, the direction of sliding on a wall is noise."""
    least_pressure: float = 2e-3
    """In I, which would be infinite at a free surface."""
    least_rate: float = 1e-3
    """Keeps the derivative of a shear rate or a shear stress finite at zero."""


@dataclass(frozen=True)
class PaperRecipe:
    """Baldoni et al. (2026), as published."""

    width: int = 250
    """Units in each hidden layer."""
    depth: int = 3
    """Hidden layers."""
    batch: int = 512
    """Vectors in a step."""
    epochs: int = 2000
    """Unless the user says otherwise."""
    rates: tuple[float, float] = (5e-4, 1e-5)
    """Adam's first and last learning rate."""
    least_rate: float = 1e-4
    """Keeps the viscosity finite at rest."""
    agreement: float = 0.1
    """The run has converged if its curve is within this share of the stress solve's."""
    level_per_misfit: float = 4.0
    """Velocities that were off by 6% after 100 epochs left mu_s 38% high."""
