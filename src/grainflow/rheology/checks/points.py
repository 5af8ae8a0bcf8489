"""Checks of a law against (I, mu) points."""

from collections.abc import Mapping

import numpy as np

from grainflow.physics.laws import Law
from grainflow.tuning import TUNING
from grainflow.uncertainty.verdicts import Check

_LIMITS = TUNING.checks


def check_points(fitted: Law, table: Mapping[str, np.ndarray]) -> list[Check]:
    """The law against the points: their scatter about it, and a trend in what it misses."""
    order = np.argsort(table["I"], kind="stable")
    mu = np.asarray(fitted(table["I"]))[order]
    missed = table["mu"][order] / mu - 1
    stated = np.mean((table["error"][order] / mu) ** 2) if "error" in table else 0.0
    # A smooth trend leaves little in second differences, whose variance is six times the noise's.
    noise = np.mean(np.diff(missed, 2) ** 2) / 6 if len(mu) > 2 else 0.0
    groups = np.array_split(missed, min(_LIMITS.point_groups, len(mu)))
    trend = np.mean(
        [group.mean() ** 2 - _LIMITS.chance * max(noise, stated) / len(group) for group in groups]
    )
    trend, scatter = (max(square, 0) ** 0.5 for square in (trend, noise - _LIMITS.chance * stated))
    along = table["I"][order] - table["I"].mean()
    slope = along @ missed / (along @ along + 1e-300)
    error = (max(noise, stated) / (along @ along + 1e-300)) ** 0.5
    fall = (
        max(-slope - _LIMITS.sure * error, 0)
        * np.ptp(along)
        * bool(np.ptp(mu) < _LIMITS.point_fall * mu.mean())
    )
    return [
        Check(
            "fall of the points",
            float(fall),
            _LIMITS.point_fall,
            "least fall of the points over their range of I, where the law can only be level",
            "The friction falls as I rises, which this law cannot do. Check the columns, and "
            "leave out points from which the flow had localised.",
        ),
        Check(
            "trend of the points",
            float(trend),
            _LIMITS.point_trend,
            "how far groups of neighbouring points lie from the law, beyond chance, over mu",
            f"The points bend away from this law, by {trend:.0%} of mu. Choose another --law, "
            "or a narrower range of I.",
        ),
        Check(
            "scatter of the points",
            float(scatter),
            _LIMITS.point_scatter["error" in table],
            "scatter between neighbouring points, beyond any stated errors, over mu",
            f"Points at nearly the same I differ by {scatter:.0%} of mu, so they do not lie on one "
            "curve. Fit one material at a time, and average single readings first.",
        ),
    ]
