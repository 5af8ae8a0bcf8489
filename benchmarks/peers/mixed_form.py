"""The collapse in mixed first-order form, as both PINN peers get it, and a log of progress."""

import json
import os
import time

WIDTH, DEPTH, BATCH = 64, 4, 512
START = 0.4, 0.3
"""mu_s, and mu_2 - mu_s."""

VELOCITY_WEIGHT, SURFACE_WEIGHT, LAW_WEIGHT = 100.0, 3.0, 10.0


def residuals(value, slope, mu_s, rise, diameter, I0):
    """`value[i]` is field i of (u, v, p, tau_xx, tau_xy), and `slope(i, j)` its derivative."""
    u, v, p, xx, xy = value
    stretch, shear = slope(0, 0) - slope(1, 1), slope(0, 1) + slope(1, 0)
    rate = (stretch**2 + shear**2 + 1e-6) ** 0.5
    inertial = diameter * rate / (p**2 + 4e-6) ** 0.25
    strength = (mu_s + rise * inertial / (inertial + I0)) * p / rate
    flowing = LAW_WEIGHT**0.5 * rate**2 / (rate**2 + 0.3**2)
    return [
        slope(0, 2) + u * slope(0, 0) + v * slope(0, 1) + slope(2, 0) - slope(3, 0) - slope(4, 1),
        slope(1, 2)
        + u * slope(1, 0)
        + v * slope(1, 1)
        + slope(2, 1)
        - slope(4, 0)
        + slope(3, 1)
        + 1,
        slope(0, 0) + slope(1, 1),
        flowing * (xx - strength * stretch),
        flowing * (xy - strength * shear),
    ]


class Log:
    """Estimates against the seconds since the benchmark started this process."""

    def __init__(self):
        self.rows = []

    def add(self, mu_s, mu_2):
        self.rows.append([time.time() - float(os.environ["STARTED"]), float(mu_s), float(mu_2)])

    def show(self):
        print(json.dumps(self.rows))
