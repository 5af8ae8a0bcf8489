"""`fit_points`: a law fitted to (I, mu) points, from a rheometer or a particle simulation."""

from collections.abc import Mapping

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy.sparse import diags_array

from grainflow.data.layout import fingerprint
from grainflow.errors import InputError
from grainflow.physics.laws import Law, name_of, resolve_law
from grainflow.rheology.checks.points import check_points
from grainflow.rheology.result.assembly import assemble_result
from grainflow.rheology.result.result import RheologyResult
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals

MAX_POINTS = 1_000_000
_LEAST_I = 1e-9


def fit_points(
    I: ArrayLike,  # noqa: E741
    mu: ArrayLike,
    law: Law | str | None = None,
    error: ArrayLike | None = None,
) -> RheologyResult:
    """Fit a law to measured friction, by least squares on (law(I) - mu) / error.

    Parameters
    ----------
    I, mu
        The inertial number and the friction of each point.
    law
        A law, or its name. Its parameters without a value are fitted. By default, `MuI()`.
    error
        The standard error of each mu. Without it, all points weigh alike.
    """
    if (law := resolve_law(law)).local is not law:
        raise InputError("Points show no non-local effect. Use --law mu-i, or fit their profiles.")
    columns = {"I": I, "mu": mu} | ({} if error is None else {"error": error})
    table = _check_table(columns, len(law.unknowns))
    inertial, friction, weight = _pool_neighbours(table)
    residuals = CurveResiduals(inertial, diags_array(weight), -weight * friction)
    points = xr.Dataset({name: ("point", column) for name, column in table.items()})
    estimate = residuals.estimate(law)
    return assemble_result(
        law,
        residuals,
        estimate,
        table["I"],
        (table["I"].min(), table["I"].max()),
        checks=[],
        of_law=check_points(law.at(estimate.values), table),
        points=points,
        settings={"law": name_of(law), "weighted": error is not None},
        input_hash=fingerprint(points),
    )


def _pool_neighbours(table: Mapping[str, np.ndarray]) -> tuple[np.ndarray, ...]:
    """I, mu and 1 / error. Many points become means over bins, in which any law is straight.

    A bin is narrow in I and holds a small share of the points, so the errors keep their freedom.
    """
    inertial, count = table["I"], TUNING.checks.point_bins
    weight = 1 / table.get("error", np.ones(len(inertial)))
    if len(inertial) <= 2 * count:
        return inertial, table["mu"], weight
    rank = np.empty(len(inertial))
    rank[np.argsort(inertial)] = np.arange(len(inertial))
    logarithm = np.log(inertial + _LEAST_I)
    along = (logarithm - logarithm.min()) / (np.ptp(logarithm) or 1)
    bins = (count * rank // len(rank) + count * along // 1).astype(int)
    sums = np.array([np.bincount(bins, weight**2 * one) for one in (inertial, table["mu"], 1)])
    inertial, mu, precision = sums[:, sums[-1] > 0]
    return inertial / precision, mu / precision, precision**0.5


def _check_table(columns: Mapping[str, ArrayLike], unknowns: int) -> dict[str, np.ndarray]:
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
