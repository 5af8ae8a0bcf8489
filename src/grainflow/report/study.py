"""A study's table and its figure."""

from typing import Any

import pandas as pd

from grainflow.report.style import SERIES, as_label, panels, save_figure
from grainflow.report.tables import write_table
from grainflow.store.folder import Destination

_MOST_AXES = 5
_PLAIN = {
    "degree": "degree of segregation [-]",
    "time": "time to segregate [s]",
    "front": "front [input units]",
}


def write_study(table: pd.DataFrame, varied: list[str], destination: Destination) -> None:
    with destination.stage_files() as stage:
        write_table(table, stage / "table.csv")
        groups = {
            "error [%]": [name for name in table if str(name).endswith(" error")],
            "half-width [%]": [name for name in table if str(name).endswith(" half-width")],
        } | {label: [name] for name, label in _PLAIN.items() if name in table}
        groups = {label: names for label, names in groups.items() if names}
        if groups:
            save_figure(_figure(table, varied[:_MOST_AXES] or ["job"], groups), stage / "study")


def _figure(table: pd.DataFrame, varied: list[str], groups: dict[str, list[Any]]) -> Any:
    """Each outcome against each option that varies, with one point for each job."""
    figure, axes = panels(
        len(groups), len(varied), (2 + 2.6 * len(varied), 2.6 * len(groups)), sharey="row"
    )
    for row, (label, names) in zip(axes.reshape(len(groups), -1), groups.items(), strict=True):
        for axis, option in zip(row, varied, strict=True):
            given = table[option]
            if not pd.api.types.is_numeric_dtype(given) or given.isna().to_numpy().any():
                given = given.fillna("default").map(lambda value: as_label(str(value)[-18:]))
            for index, name in enumerate(names):
                values = table[name].astype(float) * (100 if "%" in label else 1)
                axis.plot(
                    given,
                    values,
                    "o",
                    ms=4,
                    alpha=0.8,
                    color=SERIES[index % len(SERIES)],
                    label=name.split()[0],
                )
            axis.set_xlabel(option)
            axis.grid(alpha=0.3)
        row[0].set_ylabel(label)
        if len(names) > 1:
            row[-1].legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
