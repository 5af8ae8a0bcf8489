"""Measured shares, with what a fit needs beside them."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from grainflow.settings import flag


class View(NamedTuple):
    """One picture, and what was made of it."""

    picture: np.ndarray
    """(rows, columns, 3), from 0 to 1."""

    kinds: np.ndarray
    """(2, rows, columns): where small grains are, and where large ones."""

    edges: np.ndarray
    """Of the bins, in pixels from the top or the left."""


@dataclass(frozen=True, repr=False)
class Concentration:
    table: pd.DataFrame
    """In SI, as `fit_segregation` reads it."""

    settings: dict[str, Any]
    """Those of `segregate` that the data show."""

    notes: list[str]
    views: list[View] = field(default_factory=list)

    def __repr__(self) -> str:
        flags = (
            f"{flag(name)} {','.join(f'{one:.4g}' for one in np.atleast_1d(value))}"
            for name, value in self.settings.items()
        )
        return "\n".join([*self.notes, f"The data show: {' '.join(flags)}"])
