"""Tables of measured friction."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from grainflow.io.table import read_table

_NAMES = (
    ("i", "inertial", "inertialnumber"),
    ("mu", "μ", "µ", "friction", "mueff"),
    ("error", "stderr", "sigma", "se", "muerror"),
)


def read_points(paths: Sequence[Path], with_errors: bool) -> np.ndarray:
    """Rows I, mu and perhaps its error: by name, or in that order where the columns have none."""
    wanted, parts = _NAMES[: 2 + with_errors], []
    for table in map(read_table, paths):
        named = any(table.find(*names) for names in _NAMES)
        parts.append(
            [table.need(*names).values if named else table.at(i) for i, names in enumerate(wanted)]
        )
    return np.hstack(parts)
