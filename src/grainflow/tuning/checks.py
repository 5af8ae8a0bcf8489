"""Step 4: the checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Checks:
    """The value at which each fails. The check itself says what it measures."""

    flow: float = 0.99
    """Share of the grains at rest."""
    driving: float = -0.05
    """Minus the power that drives the grains, over their weight times their speed."""
    rising: float = 0.1
    """Grains that climb more steeply than this have gravity the wrong way."""
    compressibility: float = 0.08
    """Divergence over shear rate."""
    steadiness: float = 0.3
    """Share of the speed that crosses the surface of a single field."""
    surface_motion: float = 1.4
    """Factor between the surface's speed and the grains'."""
    withheld_velocities: float = 0.08
    """Error over the typical speed."""
    force_balance: float = 0.05
    """Unbalanced force over the weight."""
    law: float = 0.15
    """Missed stress over mu p, at the 90th percentile."""
    tension: float = 0.03
    """Share of the grains that pull,"""
    least_tension: float = 0.005
    """with more than this stress."""
    wall_drag: float = 0.01
    """mu_w H / W of walls that were not declared."""
    tilt: float = 3.0
    """Degrees."""
    time_base: float = 1.25
    """Factor on a time, a speed or a length."""
    sure: float = 3.0
    """Standard deviations by which the data must contradict an input to be said to."""
    sure_of_walls: float = 2.0
    """Fewer, since walls can only brake, and faint ones raise the curve by a tenth."""
    sure_of_outlined_walls: float = 0.75
    """Fewer still if the grains' outline is known. A misplaced surface is what passes for drag."""
    sure_of_creep: float = 2.0
    """The same for creep to be called visible."""
    range_of_friction: float = 0.98
    """mu at the 10th percentile of I over mu at the 90th."""
    agreement: float = 2.5
    """Standard deviations between a run's curve and the joint one."""
    shape: float = 0.02
    """Share of mu by which the law leaves the free-form curve's band."""
    rival_slack: float = 0.005
    """The same, up to which a rival is not ruled out: the free form's pieces are straight."""
    point_bins: int = 2000
    """More than twice as many (I, mu) points are fitted as means, over up to twice as many bins."""
    point_groups: int = 10
    """Groups of neighbouring (I, mu) points, whose means show a trend."""
    chance: float = 2.0
    """How many times its expected value a mean square may be by chance."""
    point_trend: float = 0.02
    """Share of mu."""
    point_fall: float = 0.01
    """Share of mu."""
    point_scatter: tuple[float, float] = (0.1, 0.03)
    """Share of mu, without stated errors and beyond them."""
