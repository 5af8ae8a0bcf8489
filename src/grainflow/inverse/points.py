"""A law fitted straight to (I, mu) points, from a rheometer or a particle simulation."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.sparse import diags_array

from grainflow.data.layout import fingerprint
from grainflow.errors import InputError
from grainflow.inverse.answer import answer
from grainflow.inverse.result import Result
from grainflow.physics.laws import Law, MuI, name_of
from grainflow.uncertainty.evidence import Evidence
from grainflow.uncertainty.verdicts import Check

MAX_POINTS = 1_000_000
_GROUPS, _SURE, _FLAT = 10, 3.0, 0.01
_CHANCE = 2.0
"""How many times its expected value a mean square may be by chance."""


def fit_points(
    inertial: ArrayLike, mu: ArrayLike, law: Law | None = None, error: ArrayLike | None = None
) -> Result:
    """Fit a law to measured friction. `error`, each standard error, weights the points."""
    law = law or MuI()
    columns = {"I": inertial, "mu": mu} | ({} if error is None else {"error": error})
    table = _checked(columns, len(law.unknowns))
    weight = 1 / table.get("error", np.ones(len(table["I"])))
    evidence = Evidence(table["I"], diags_array(weight), -weight * table["mu"])
    points = xr.Dataset({name: ("point", column) for name, column in table.items()})
    estimate = evidence.estimate(law)
    return answer(
        law,
        evidence,
        estimate,
        table["I"],
        (table["I"].min(), table["I"].max()),
        checks=[],
        of_law=_checks(law.at(estimate.values), table),
        points=points,
        settings={"law": name_of(law), "weighted": error is not None},
        input_hash=fingerprint(points),
    )


def _checks(fitted: Law, table: Mapping[str, np.ndarray]) -> list[Check]:
    """The law against the points: their scatter about it, and a trend in what it misses."""
    order = np.argsort(table["I"], kind="stable")
    mu = np.asarray(fitted(table["I"]))[order]
    missed = table["mu"][order] / mu - 1
    stated = np.mean((table["error"][order] / mu) ** 2) if "error" in table else 0.0
    # A smooth trend leaves little in second differences, whose variance is six times the noise's.
    noise = np.mean(np.diff(missed, 2) ** 2) / 6 if len(mu) > 2 else 0.0
    groups = np.array_split(missed, min(_GROUPS, len(mu)))
    trend = np.mean(
        [group.mean() ** 2 - _CHANCE * max(noise, stated) / len(group) for group in groups]
    )
    trend, scatter = (max(square, 0) ** 0.5 for square in (trend, noise - _CHANCE * stated))
    along = table["I"][order] - table["I"].mean()
    slope = along @ missed / (along @ along + 1e-300)
    error = (max(noise, stated) / (along @ along + 1e-300)) ** 0.5
    fall = max(-slope - _SURE * error, 0) * np.ptp(along) * bool(np.ptp(mu) < _FLAT * mu.mean())
    return [
        Check(
            "fall of the points",
            float(fall),
            _FLAT,
            "least fall of the points over their range of I, where the law can only be level",
            "The friction falls as I rises, which this law cannot do. Check the columns, and "
            "leave out points from which the flow had localised.",
        ),
        Check(
            "trend of the points",
            float(trend),
            0.02,
            "how far groups of neighbouring points lie from the law, beyond chance, over mu",
            f"The points bend away from this law, by {trend:.0%} of mu. Choose another --law, "
            "or a narrower range of I.",
        ),
        Check(
            "scatter of the points",
            float(scatter),
            0.03 if "error" in table else 0.1,
            "scatter between neighbouring points, beyond any stated errors, over mu",
            f"Points at nearly the same I differ by {scatter:.0%} of mu, so they do not lie on one "
            "curve. Fit one material at a time, and average single readings first.",
        ),
    ]


def _checked(columns: Mapping[str, ArrayLike], unknowns: int) -> dict[str, np.ndarray]:
    table = {name: np.ravel(np.asarray(column, float)) for name, column in columns.items()}
    count = len(table["I"])
    if any(len(column) != count for column in table.values()):
        raise InputError(f"{' and '.join(table)} must have the same length.")
    if not unknowns < count <= MAX_POINTS:
        raise InputError(
            f"There are {count} points for {unknowns} unknowns. Give more points than unknowns, "
            f"and at most {MAX_POINTS:,}."
        )
    for name, column in table.items():
        usable = np.isfinite(column) & ((column >= 0) if name == "I" else (column > 0))
        if not usable.all():
            row = np.argmin(usable)
            raise InputError(f"Point {row + 1} has {name} = {column[row]}. It must be positive.")
    return table
