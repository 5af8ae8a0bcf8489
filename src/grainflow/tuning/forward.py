"""The forward solver."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Forward:
    """Its regularisation and its steps."""

    creep_rate: float = 3e-4
    """The shear rate below which friction fades into a viscosity."""
    least_viscosity: float = 0.3
    """In sqrt(g d^3). It holds together grains that bear almost no pressure."""
    extension: float = 1e-3
    """The viscosity, in cell units, that continues the velocity into empty cells."""
    tolerance: float = 3e-4
    """On the RMS change of the velocity in one Newton iteration."""
    pressure_tolerance: float = 0.01
    """On the RMS share by which the walls' friction changes the pressure in one iteration."""
    wall_response: float = 0.7
    """The share of the walls' response to a change of pressure that an iteration anticipates.
    Below a half it diverges in a deep silo. Grains at rest do not respond, so 1 is slower."""
    iterations: int = 20
    """The most in a step."""
    first_iterations: int = 40
    """Those that find the first pressure."""
    failed: int = 30
    """Tolerances. A step that ends closer is accepted, and the next one corrects it."""
    courant: float = 0.5
    """Cells that the fastest grains cover in a step."""
    slowest: float = 0.4
    """Steps allow for at least this speed, since waves outrun slow grains."""
    first_step: float = 0.02
    """In the time that a wave takes to cross a cell."""
    step_growth: float = 1.5
    """The most that a step exceeds the one before."""
    layer_step: float = 0.25
    """The step of a uniform layer, which moves no surface."""
    pocket: tuple[float, float] = (0.05, 0.9)
    """Shares of a cell below which it is a void, and below which a buried one is filled."""
    least_janssen_depth: float = 0.5
    """In cells: the depth W / (2 mu_w) over which side walls take up the grains' weight. Under
    about a third of a cell, the pressure does not settle."""
    narrowest_outlet: float = 5.0
    """In grain diameters. Real grains arch over a narrower one, which a continuum cannot."""
    flowing_rate: float = 0.1
    """The shear rate above which the truth counts grains as flowing."""


@dataclass(frozen=True)
class Verification:
    """How a simulation is laid over a measured flow."""

    cells: int = 32
    """Across a square of the grains' area."""
    frames: int = 100
    """The most that are compared."""
    leak: float = 0.1
    """The share of the grains that may cross an edge before it cannot be a wall."""
    slides: float = 0.8
    """Least speed along a free-slip wall, over that in the next line of vectors."""
    at_rest: float = 0.05
    """Of the mean speed. Slower grains cannot show that they slide."""
    sticks: float = 0.3
    """Of the mean speed. Faster grains do not stick to the bed."""
