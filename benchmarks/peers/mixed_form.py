"""The collapse in mixed first-order form, as both PINN peers get it, and a log of progress."""

import json
import os
import time
from typing import NamedTuple

START = 0.4, 0.3
"""mu_s, and mu_2 - mu_s."""

VELOCITY_WEIGHT, SURFACE_WEIGHT = 100.0, 3.0


class Stage(NamedTuple):
    optimiser: str
    steps: int
    rate: float = 1.0
    batch: int = 512
    """Quasi-Newton optimisers keep one sample of this size."""


class Plan(NamedTuple):
    """What is tuned."""

    stages: list[Stage]
    width: int = 64
    depth: int = 4
    law_weight: float = 10.0

    @classmethod
    def parse(cls, text):
        stages, *rest = json.loads(text)
        return cls([Stage(*stage) for stage in stages], *rest)

    def __str__(self):
        stages = ", then ".join(
            f"{stage.optimiser} {stage.steps} x {stage.batch} at {stage.rate:g}"
            for stage in self.stages
        )
        return f"{self.depth} x {self.width}, law weight {self.law_weight:g}: {stages}"


def residuals(value, slope, mu_s, rise, diameter, I0, law_weight):
    """`value[i]` is field i of (u, v, p, tau_xx, tau_xy), and `slope(i, j)` its derivative."""
    u, v, p, xx, xy = value
    stretch, shear = slope(0, 0) - slope(1, 1), slope(0, 1) + slope(1, 0)
    rate = (stretch**2 + shear**2 + 1e-6) ** 0.5
    inertial = diameter * rate / (p**2 + 4e-6) ** 0.25
    strength = (mu_s + rise * inertial / (inertial + I0)) * p / rate
    flowing = law_weight**0.5 * rate**2 / (rate**2 + 0.3**2)
    ax, ay = (slope(i, 2) + u * slope(i, 0) + v * slope(i, 1) for i in range(2))
    return [
        ax + slope(2, 0) - slope(3, 0) - slope(4, 1),
        ay + slope(2, 1) - slope(4, 0) + slope(3, 1) + 1,
        slope(0, 0) + slope(1, 1),
        flowing * (xx - strength * stretch),
        flowing * (xy - strength * shear),
    ]


class Log:
    """Estimates against the seconds since the benchmark started this process."""

    def __init__(self):
        self.rows = []

    def now(self):
        return time.time() - float(os.environ["STARTED"])

    def add(self, mu_s, mu_2):
        self.rows.append([self.now(), float(mu_s), float(mu_2)])

    def show(self, pressure=None):
        """`pressure` is the final one, at the measured points."""
        print(json.dumps([self.rows, None if pressure is None else pressure.tolist()]))
