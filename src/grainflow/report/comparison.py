"""`compare`: several fitted curves on one figure."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from grainflow.errors import InputError
from grainflow.keywords import FilePath
from grainflow.report.printing import save_figures
from grainflow.report.results import load
from grainflow.report.style import FIT, REFERENCE, SERIES, as_label, panels
from grainflow.report.tables import write_table
from grainflow.rheology.comparison import Comparison
from grainflow.rheology.result.result import RheologyResult
from grainflow.store.folder import Destination
from grainflow.store.records import folder_of

MOST_RESULTS = 12
_COLOURS, _DASHES = (FIT, *SERIES[:-1], REFERENCE), ("-", "--")


def compare(
    *results: RheologyResult | FilePath,
    labels: Sequence[str] = (),
    out: FilePath | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Say where fitted curves differ by more than their errors.

    Parameters
    ----------
    results
        Two or more fits, or their folders.
    labels
        One for each. By default, their folders' names.
    out
        A folder for the figure and its table.
    overwrite
        Replace an earlier comparison there.
    """
    if not 2 <= len(results) <= MOST_RESULTS:
        raise InputError(f"Give 2 to {MOST_RESULTS} results to compare, not {len(results)}.")
    labels = [labels] if isinstance(labels, str) else list(labels) or _name(results)
    if len(set(labels)) != len(labels) or len(labels) != len(results):
        raise InputError(f"Give each of the {len(results)} results a label of its own (--label).")
    pairs = zip(labels, results, strict=True)
    comparison = Comparison({label: _fitted_law(label, result) for label, result in pairs})
    if out is not None:
        with Destination(Path(out), "comparison", overwrite).stage_files() as stage:
            save_figures({"comparison": comparison_figure(comparison)}, stage)
            write_table(_tabulate(comparison), stage / "comparison.csv")
    return comparison


def _name(results: Sequence[RheologyResult | FilePath]) -> list[str]:
    """A folder's whole path, where its name alone is another's too."""
    paths = [
        folder_of(one) if isinstance(one, str | PathLike) else Path(f"result {number}")
        for number, one in enumerate(results, 1)
    ]
    names = [path.resolve().name for path in paths]
    return names if len(set(names)) == len(names) else [path.as_posix() for path in paths]


def _fitted_law(label: str, given: RheologyResult | FilePath) -> RheologyResult:
    result = load(given) if isinstance(given, str | PathLike) else given
    if not isinstance(result, RheologyResult):
        raise InputError(f"{label} is no fitted rheology. Give results of fit or fit-points.")
    if failed := [check.name for check in result.checks if not check.passed]:
        raise InputError(f"{label} failed its check of {failed[0]}, so has no curve. Leave it out.")
    return result


def _tabulate(comparison: Comparison) -> pd.DataFrame:
    curves = {label: one.curve.to_dataframe() for label, one in comparison.results.items()}
    return pd.concat(curves, names=["result"]).reset_index()


def comparison_figure(comparison: Comparison) -> Figure:
    """Each curve and its band where it is measured, on a linear and a logarithmic axis."""
    figure, axes = panels(1, 2, (7.2, 3.6), sharey=True)
    lines = []
    for index, result in enumerate(comparison.results.values()):
        low, high = np.clip(result.visited, *result.curve["I"].values[[1, -1]])
        curve = result.curve.interp(I=np.geomspace(low, high, 200).clip(low, high))
        dash, colour = divmod(index, len(_COLOURS))
        style = {"color": _COLOURS[colour], "ls": _DASHES[dash]}
        for axis in axes:
            axis.fill_between(curve["I"], curve["low"], curve["high"], alpha=0.2, lw=0, **style)
            lines += axis.plot(curve["I"], curve["mu"], **style)
    axes[0].set(xlabel="inertial number I [-]", ylabel="friction μ [-]", xlim=0)
    axes[1].set(xlabel="inertial number I [-]", xscale="log")
    axes[1].xaxis.set_major_formatter("{x:g}")
    axes[1].xaxis.set_minor_formatter(_PlainMinor())
    names = list(map(as_label, comparison.results))
    title = "with 95% bands, where the data reach"
    figure.legend(
        lines[::2], names, title=title, loc="outside upper center", ncols=3, frameon=False
    )
    return figure


class _PlainMinor(LogFormatter):
    """Labels minor ticks only on an axis of about a decade or less, and as plain numbers."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return super().__call__(x, pos) and f"{x:g}"
