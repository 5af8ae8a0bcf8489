"""What all figures share."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

FIT, REFERENCE, FAINT = "#1f5fa8", "#222222", "#9a9a9a"
SERIES = ("#d1495b", "#edae49", "#00a08a", "#7b4ea3", "#30638e")
# Labels are plain Unicode, since Matplotlib takes 0.4 s to start typesetting mathematics.
_SYMBOLS = {"mu_s": "μₛ", "mu_2": "μ₂", "I0": "I₀"}


def panels(
    rows: int, columns: int, size: tuple[float, float], **sharing: Any
) -> tuple[Figure, Any]:
    figure = Figure(size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing).ravel()


def plain_log_axis(axis: Any, steps: tuple[int, ...] = (1, 3), along: str = "x") -> None:
    """Makes it logarithmic, with numbers that need no typesetting."""
    axis.set(**{f"{along}scale": "log"})
    ruler = getattr(axis, f"{along}axis")
    ruler.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
    ruler.set_major_formatter("{x:g}")


def edges_of(centres: np.ndarray) -> list[float]:
    """Of a row of equal cells."""
    half = (centres[-1] - centres[0]) / max(len(centres) - 1, 1) / 2
    return [float(centres[0] - half), float(centres[-1] + half)]


def symbol(name: str) -> str:
    return _SYMBOLS.get(name, name.replace("_", " "))


def as_label(text: str) -> str:
    """A user's text, which Matplotlib would otherwise typeset as mathematics."""
    return text.replace("$", r"\$")
