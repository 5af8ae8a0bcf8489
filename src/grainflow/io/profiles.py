"""Tables of quantities over the height of a layer."""

from pathlib import Path
from typing import Any

import numpy as np

from grainflow.errors import InputError
from grainflow.io.table import read_table

_COLUMNS = {
    "z": ("m", ("z", "zm", "height")),
    "t": ("s", ("t", "ts", "time")),
    "c_large": ("", ("c_large", "c", "cl")),
    "shear_rate": ("1/s", ("shear_rate",)),
    "pressure": ("Pa", ("pressure", "p")),
}


def columns_of(
    source: Any, needed: tuple[str, ...], optional: tuple[str, ...] = ()
) -> dict[str, np.ndarray]:
    """Named columns in SI, from a file or a mapping of arrays, without the incomplete rows."""
    if isinstance(source, str | Path):
        table = read_table(Path(source))
        found = {name: table.need(*_COLUMNS[name][1]) for name in needed}
        found |= {name: column for name in optional if (column := table.find(*_COLUMNS[name][1]))}
        columns = {
            name: column.to(_COLUMNS[name][0], str(source)) for name, column in found.items()
        }
    elif all(name in source for name in needed):
        columns = {
            name: np.ravel(source[name]).astype(float)
            for name in needed + optional
            if name in source
        }
    else:
        raise InputError(f"A table needs the columns {', '.join(needed)}.")
    if (
        len({len(column) for column in columns.values()}) > 1
        or np.isinf(list(columns.values())).any()
    ):
        raise InputError(f"The columns {', '.join(columns)} must be finite and equally long.")
    whole = ~np.isnan(list(columns.values())).any(0)
    return {name: column[whole] for name, column in columns.items()}


def spanning_profile(
    source: Any, height: float, label: str, *names: tuple[str, ...]
) -> dict[str, np.ndarray]:
    """Columns in the order of z, which must reach from the base to the top."""
    table = columns_of(source, *names)
    order = np.argsort(table["z"], kind="stable")
    z = table["z"][order]
    margin = max(np.diff(z).max(initial=0), 0.02 * height)
    if len(z) < 2 or not np.diff(z).all() or abs(z[0]) > margin or abs(z[-1] - height) > margin:
        raise InputError(f"{label} needs distinct z from 0 up to the height, {height:g} m.")
    return {name: column[order] for name, column in table.items()}
