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

MAX_POINTS = 1_000_000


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
    return answer(
        law,
        evidence,
        evidence.estimate(law),
        table["I"],
        (table["I"].min(), table["I"].max()),
        checks=[],
        points=points,
        settings={"law": name_of(law), "weighted": error is not None},
        input_hash=fingerprint(points),
    )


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
