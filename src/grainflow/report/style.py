"""What all figures share."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from PIL import Image

FIT, REFERENCE, FAINT = "#1f5fa8", "#222222", "#9a9a9a"
SERIES = ("#d1495b", "#edae49", "#00a08a", "#7b4ea3", "#30638e")
# Labels are plain Unicode, since Matplotlib takes 0.4 s to start typesetting mathematics.
_SYMBOLS = {"mu_s": "μₛ", "mu_2": "μ₂", "I0": "I₀"}
_DPI, _TRUETYPE = 300, 42
"""What journals ask for. The second is Matplotlib's code for such fonts."""


def panels(
    rows: int, columns: int, size: tuple[float, float], **sharing: Any
) -> tuple[Figure, Any]:
    figure = Figure(size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing).ravel()


def plain_log_axis(axis: Any, steps: tuple[int, ...] = (1, 3)) -> None:
    """Makes x logarithmic, with numbers that need no typesetting."""
    axis.set_xscale("log")
    axis.xaxis.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
    axis.xaxis.set_major_formatter("{x:g}")


def edges_of(centres: np.ndarray) -> list[float]:
    """Of a row of equal cells."""
    half = (centres[-1] - centres[0]) / max(len(centres) - 1, 1) / 2
    return [float(centres[0] - half), float(centres[-1] + half)]


def symbol(name: str) -> str:
    return _SYMBOLS.get(name, name.replace("_", " "))


def as_label(text: str) -> str:
    """A user's text, which Matplotlib would otherwise typeset as mathematics."""
    return text.replace("$", r"\$")


def save_figure(figure: Figure, stem: Path) -> None:
    """`savefig` would draw the PNG twice, and leave the other core idle while it compresses it."""
    figure.set_dpi(_DPI)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    picture = Image.frombytes("RGBA", size, pixels).convert("RGB")
    figure.set_layout_engine("none")  # laid out by now, and doing it again doubles the time
    with ThreadPoolExecutor(1) as pool, rc_context({"pdf.fonttype": _TRUETYPE}):
        saved = pool.submit(picture.save, stem.with_suffix(".png"), dpi=(_DPI, _DPI))
        figure.savefig(stem.with_suffix(".pdf"), dpi=_DPI)
        saved.result()
