"""Tables of quantities over the height of a layer."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File

_COLUMNS = {
    "z": ("m", ("z", "zm", "height")),
    "z_low": ("m", ("z_low", "zlowm")),
    "z_high": ("m", ("z_high", "zhighm")),
    "x": ("m", ("x", "xm")),
    "x_low": ("m", ("x_low", "xlowm")),
    "x_high": ("m", ("x_high", "xhighm")),
    "t": ("s", ("t", "ts", "time")),
    "c_large": ("", ("c_large", "c", "cl")),
    "shear_rate": ("1/s", ("shear_rate",)),
    "pressure": ("Pa", ("pressure", "p", "ppa", "pressurepa")),
}


def columns_of(
    source: Any, notes: list[str], needed: tuple[str, ...], optional: tuple[str, ...] = ()
) -> dict[str, np.ndarray]:
    """Named columns in SI, from a file or a mapping of arrays. `notes` gains what was dropped."""
    if isinstance(source, str | PathLike):
        table = File(Path(source)).table
        table.drop_flagged()
        found = {name: table.need(*_COLUMNS[name][1]) for name in needed}
        found |= {name: column for name in optional if (column := table.find(*_COLUMNS[name][1]))}
        table.refuse_unread(times="t" in optional and "t" not in found)
        columns = {
            name: column.to(_COLUMNS[name][0], str(source)) for name, column in found.items()
        }
        whole = table.complete(columns.values())
        notes += table.notes
    elif all(name in source for name in needed):
        columns = {
            name: np.ravel(source[name]).astype(float)
            for name in needed + optional
            if name in source
        }
        if len({len(column) for column in columns.values()}) > 1:
            raise InputError(f"The columns {', '.join(columns)} must be equally long.")
        whole = ~np.isnan(np.array(list(columns.values()))).any(0)
        notes += [f"Dropped {(~whole).sum()} rows for a missing number."] * int(not whole.all())
    else:
        raise InputError(f"A table needs the columns {', '.join(needed)}.")
    if np.isinf(np.array(list(columns.values()))).any():
        raise InputError(f"The columns {', '.join(columns)} must be finite.")
    return {name: column[whole] for name, column in columns.items()}


def spanning_profile(
    source: Any, notes: list[str], height: float, label: str, *names: tuple[str, ...]
) -> dict[str, np.ndarray]:
    """Columns in the order of z, which must reach from the base to the top."""
    table = columns_of(source, notes, *names)
    order = np.argsort(table["z"], kind="stable")
    z = table["z"][order]
    margin = max(np.diff(z).max(initial=0), 0.02 * height)
    if len(z) < 2 or not np.diff(z).all() or abs(z[0]) > margin or abs(z[-1] - height) > margin:
        raise InputError(f"{label} needs distinct z from 0 up to the height, {height:g} m.")
    return {name: column[order] for name, column in table.items()}
