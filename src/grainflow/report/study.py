"""A study's table and its figure."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from grainflow.report.printing import save_figures
from grainflow.report.style import SERIES, as_label, panels, plain_log_axis
from grainflow.report.tables import write_table
from grainflow.store.folder import Destination

_MOST_AXES, _MOST_LINES, _LONGEST_LABEL = 5, 12, 18
_DECADE = 10
"""Positive values that span so much get a logarithmic axis, if it spaces them more evenly."""

_PLAIN = {
    "degree": "degree of segregation [-]",
    "rsd": "RSD of samples [%]",
    "time": "time to segregate [s]",
    "front": "front [input units]",
}


def write_study(table: pd.DataFrame, varied: list[str], destination: Destination) -> None:
    with destination.stage_files() as stage:
        write_table(table, stage / "table.csv")
        if figure := draw_study(table, varied):
            save_figures({"study": figure}, stage)


def draw_study(table: pd.DataFrame, varied: list[str]) -> Figure | None:
    """Each outcome that some job has against each option that varies, with a point for each job."""
    filled = [str(name) for name in table.dropna(axis=1, how="all")]
    groups = {
        "error [%]": [name for name in filled if name.endswith(" error")],
        "half-width [%]": [name for name in filled if name.endswith(" half-width")],
    } | {label: [name] for name, label in _PLAIN.items() if name in filled}
    if not (groups := {label: names for label, names in groups.items() if names}):
        return None
    shown = varied[:_MOST_AXES] or ["job"]
    size = 1 + 3.2 * len(shown), 1 + 2.4 * len(groups)
    figure, axes = panels(len(groups), len(shown), size, sharey="row", sharex="col")
    axes = axes.reshape(len(groups), -1)
    for column, option in zip(axes.T, shown, strict=True):
        places = _place_jobs(column[-1], table, option)
        series = _series(table, option, varied)
        for axis, (label, names) in zip(column, groups.items(), strict=True):
            _draw_panel(axis, table, places, series, names, 100 if "%" in label else 1)
        named = [axis for axis, names in zip(column, groups.values(), strict=True) if not names[1:]]
        if named and len(series) > 1:
            title = ", ".join(name.partition(".")[2] for name in varied if name != option)
            named[0].legend(
                title=title, title_fontsize=7, fontsize=7, frameon=False, ncols=2,
                loc="lower center", bbox_to_anchor=(0.5, 1),
            )  # fmt: skip
    for row, (label, names) in zip(axes, groups.items(), strict=True):
        row[0].set_ylabel(label)
        if _is_logarithmic(table[names].to_numpy(float)):
            plain_log_axis(row[0], along="y")
        if names[1:]:
            row[-1].legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _place_jobs(axis: Any, table: pd.DataFrame, option: str) -> np.ndarray:
    """Each job's place along the axis, which this labels."""
    given = table[option].astype(str).fillna("default")
    parts = given.str.extract(r"^\s*([-+]?\d*\.?\d+(?:[eE][-+]?\d+)?)\s*([^\d.,][^,]*)?$")
    if parts[0].notna().all() and len(units := parts[1].fillna("").unique()) == 1:
        places = parts[0].to_numpy(float)
        axis.set_xlabel(as_label(f"{option} [{units[0]}]" if units[0] else option))
        if _is_logarithmic(places):
            plain_log_axis(axis, (1, 3) if places.max() < _DECADE**2 * places.min() else (1,))
        return places
    places, names = pd.factorize(given)
    axis.set_xticks(range(len(names)), list(map(_short, names)), rotation=20, ha="right")
    axis.set_xlabel(option)
    return places


def _series(table: pd.DataFrame, option: str, varied: list[str]) -> dict[str, np.ndarray]:
    """The jobs that differ in `option` alone, by their other options. None, if too many to read."""
    others = table[[name for name in varied if name != option]].astype(str).fillna("default")
    codes, keys = pd.factorize(pd.Series(list(map(tuple, others.to_numpy()))))
    if len(keys) > _MOST_LINES or len(keys) == len(table):
        return {}
    return {", ".join(map(_short, key)): codes == code for code, key in enumerate(keys)}


def _draw_panel(
    axis: Any,
    table: pd.DataFrame,
    places: np.ndarray,
    series: dict[str, np.ndarray],
    names: list[str],
    scale: float,
) -> None:
    """Colour tells outcomes apart if there are several, and otherwise the series."""
    lines = series or {"": np.ones(len(table), bool)}
    colours = SERIES
    if len(lines) > len(SERIES) and not names[1:]:
        colours = colormaps["turbo"](np.linspace(0.05, 0.95, len(lines)))
    for outcome, name in enumerate(names):
        for line, (label, among) in enumerate(lines.items()):
            order = np.flatnonzero(among)[np.argsort(places[among], kind="stable")]
            x, jobs = places[order], table.iloc[order]
            colour = colours[(outcome if names[1:] else line) % len(colours)]
            axis.plot(
                x, scale * jobs[name].to_numpy(float), "o-" if series else "o", ms=4, lw=1,
                color=colour, label=name.split()[0] * (not line) if names[1:] else label,
            )  # fmt: skip
            if f"{name} low" in table:
                low, high = (jobs[f"{name} {end}"].to_numpy(float) for end in ("low", "high"))
                axis.vlines(x, scale * low, scale * high, color=colour, alpha=0.25, lw=4)
    axis.grid(alpha=0.3)


def _is_logarithmic(values: np.ndarray) -> bool:
    values = np.unique(values[np.isfinite(values)])
    if not (len(values) > 2 and 0 < _DECADE * values[0] <= values[-1]):
        return False
    even, geometric = (np.diff(one).max() / np.ptp(one) for one in (values, np.log(values)))
    return bool(geometric < even)


def _short(text: str) -> str:
    return as_label(text[-_LONGEST_LABEL:])
