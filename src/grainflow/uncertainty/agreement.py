"""Whether runs that are fitted jointly follow one curve."""

from collections.abc import Sequence

import numpy as np

from grainflow.physics.laws import Law
from grainflow.uncertainty.estimate import Z95, Estimate
from grainflow.uncertainty.verdicts import Check

_APART = 2.5
"""Standard deviations."""


def agreement(
    law: Law, joint: Estimate, own: Sequence[Estimate], inertial: Sequence[np.ndarray]
) -> tuple[Check, float]:
    """The check, and the spread of mu between the runs beyond their errors, as a share.

    Each run's `own` curve is compared with the joint one, at the values of I that it visits.
    """
    gaps, errors = [], []
    for run, visited in zip(own, inertial, strict=True):
        mu = np.asarray(law.at(joint.values)(visited))
        band = run.half_width(lambda values, at=visited: np.asarray(law.at(values)(at)))
        gaps.append(np.asarray(law.at(run.values)(visited)) / mu - 1)
        errors.append(band / Z95 / mu + 1e-3)
    gaps, errors = np.array(gaps), np.array(errors)
    apart = np.abs(gaps / errors).max(1)
    # DerSimonian and Laird's estimate of the variance between the runs.
    weights = errors**-2
    excess = (weights * gaps**2).sum(0) - (len(own) - 1)
    between = np.maximum(excess / weights.sum(0), 0).mean() ** 0.5
    levels = ", ".join(f"{gap:+.0%}" for gap in gaps.mean(1))
    check = Check(
        "agreement of the runs",
        float(apart.max()),
        _APART,
        "largest gap between a run's own curve and the joint one, in its standard deviations",
        f"The runs do not follow one curve: their own lie {levels} from the joint one. They are "
        "of different materials, or a condition differs between them. Fit them one by one.",
    )
    return check, float(between)
