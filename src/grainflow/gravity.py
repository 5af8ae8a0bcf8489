"""Its size and its direction."""

import math

GRAVITY = 9.81
"""In m/s², for data in physical units."""


def gravity_on(slope: float) -> tuple[float, float]:
    """In axes whose x points `slope` radians below the horizontal, and whose y points up."""
    return math.sin(slope), -math.cos(slope)


def is_earthly(gravity: float) -> bool:
    """Whether data with this gravity are in metres and seconds."""
    return math.isclose(gravity, GRAVITY, rel_tol=0.01)
