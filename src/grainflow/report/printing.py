"""Figures as PNG and PDF files. Drawing holds Python's lock, so a second process shares it."""

import gc
import io
import pickle
import subprocess
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from os import process_cpu_count
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # the helper starts before anything slow has loaded
    from matplotlib.figure import Figure

_DPI, _TRUETYPE = 300, 42
"""What journals ask for. The second is Matplotlib's code for such fonts."""

_helper = ContextVar[Any]("helper", default=None)


def save_figures(figures: Mapping[str, Figure], folder: Path) -> None:
    """Each under its name."""
    jobs = iter([(figure, folder / name, _DPI, _TRUETYPE) for name, figure in figures.items()])
    with ThreadPoolExecutor(1) as pool:
        undone = pool.submit(_hand_over, _helper.get(), jobs)
        try:
            for job in jobs:
                _save(*job)
        finally:
            list(jobs)  # after an error or an interrupt, the helper takes no more
    for job in undone.result():
        _save(*job)


@contextmanager
def helper_for_figures() -> Iterator[None]:
    """Entered before a long job, it has loaded Matplotlib by the time that there are figures."""
    if process_cpu_count() == 1:
        yield
        return
    pipe, command = subprocess.PIPE, [sys.executable, "-P", __file__]
    helper = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    try:
        with _helper.set(helper):
            yield
    finally:
        helper.kill()
        with suppress(OSError):
            helper.communicate()


def _hand_over(helper: Any, jobs: Iterator[tuple]) -> list[tuple]:
    """Returns the job that the helper failed, which is done again here to show the cause."""
    for job in jobs if helper else ():
        try:
            helper.stdin.write(pickle.dumps(job))
            helper.stdin.flush()
        except OSError, TypeError, pickle.PicklingError:
            return [job]
        if not helper.stdout.readline():
            return [job]
    return []


def _save(figure: Figure, stem: Path, dpi: int, fonts: int) -> None:
    """`savefig` would draw the PNG twice."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.text import Text
    from PIL import Image

    figure.set_dpi(dpi)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    picture = Image.frombytes("RGBA", size, pixels).convert("RGB")
    figure.set_layout_engine("none")  # laid out by now, and doing it again doubles the time
    for text in figure.findobj(Text):
        text.set_fontfeatures(("-liga",))  # one ligature would embed the font a second time
    with ThreadPoolExecutor(1) as pool, rc_context({"pdf.fonttype": fonts}):
        saved = pool.submit(picture.save, stem.with_suffix(".png"), dpi=(dpi, dpi))
        figure.savefig(stem.with_suffix(".pdf"), dpi=dpi)
        saved.result()


def _serve() -> None:
    """It reads only its parent's pipe, and ends with it."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    gc.disable()  # it is short-lived, and collecting takes a tenth of its time
    with rc_context({"pdf.fonttype": _TRUETYPE}):
        for kind in "png", "pdf":  # the first figure loads the fonts and their tools
            (figure := Figure()).add_subplot()
            figure.savefig(io.BytesIO(), format=kind)
    while True:  # until the EOFError of a closed pipe
        _save(*pickle.load(sys.stdin.buffer))
        print(flush=True)


if __name__ == "__main__":
    _serve()
