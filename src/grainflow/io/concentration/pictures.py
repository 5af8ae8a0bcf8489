"""Shares of the area at a wall, from a film or a picture of grains of two colours."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import cv2
import numpy as np
import xarray as xr

from grainflow.data.conditions import Conditions
from grainflow.data.region import evenly
from grainflow.errors import InputError
from grainflow.io.concentration.bins import amounts_in, edges_of, spans_of, table_of
from grainflow.io.concentration.result import Concentration, View
from grainflow.io.concentration.settings import OF_DUMPS, ConcentrationSettings
from grainflow.io.description import Description
from grainflow.io.film.colours import Sorter
from grainflow.io.film.framing import apparent_diameter, edges_within
from grainflow.io.film.grains import GrainFinder
from grainflow.io.film.pictures import Pictures
from grainflow.io.film.request import crop_of, turns_of
from grainflow.progress import Progress, Watcher
from grainflow.settings import choice, quantity, refuse_settings
from grainflow.tuning import TUNING

_TUNING = TUNING.colours
_VIEWS, _FEWEST_GRAINS = 3, 6
_WALL = (
    "These are shares of the area in the layer at the wall, and not of the volume in the bulk: "
    "small grains gather at a wall. The diameters are for you to give."
)


def measure_pictures(
    film: Pictures, given: ConcentrationSettings, watch: Watcher | None
) -> Concentration:
    side = _check(film, given)
    wanted = np.array([len(film) - 1]) if side else evenly(len(film), _TUNING.most_pictures)
    rate = 1 if given.frame_rate is None else quantity("frame_rate", given.frame_rate)
    times = film.counts[wanted] / rate
    spans = spans_of(times, given)
    wanted, times, spans = (one[spans >= 0] for one in (wanted, times, spans))
    take, pixel, grain = _frame(film, given, wanted[-1])
    samples = list(take(wanted[evenly(len(wanted), TUNING.outline.samples)]))
    finder = GrainFinder.learn((one.mean(2) for one in samples), grain)

    def covered(picture: np.ndarray) -> np.ndarray:
        return finder.find(picture.mean(2)) > 0.5

    sorter = Sorter.learn(samples, list(map(covered, samples)), str(given.large), grain)
    lines, shown, viewed = [], [], evenly(len(wanted), _VIEWS)
    for index, picture in enumerate(take(wanted)):
        cover = covered(picture)
        kinds = sorter.sort(picture, cover)
        lines.append(np.concatenate([kinds, cover[None]]).sum(1 if side else 2))
        if index in viewed:
            shown.append((picture / (picture.max() or 1), kinds, spans[index]))
        if watch:
            watch(Progress(index, len(wanted), {"picture": index + 1}))
    lines = np.array(lines)
    sums = {span: lines[spans == span].sum(0) for span in np.unique(spans).tolist()}
    sums = {span: line for span, line in sums.items() if line[-1].any()}
    edges = {span: _edges(line[-1], given.bins, bool(side)) for span, line in sums.items()}
    amounts = np.array([amounts_in(partial(_before, sums[k][:-1]), edges[k]) for k in sums])
    amounts = amounts if side == "left" else amounts[:, ::-1]  # rows count from the top
    extent = pixel * float(np.mean([np.ptp(one) for one in edges.values()]))
    timed = len(wanted) > 1 and given.steady_after is None
    middles = [float(times[spans == span].mean()) for span in sums] if timed else None
    table = table_of(amounts, "x" if side else "z", extent, middles)
    settings = {"mean_large": float(table["c_large"].to_numpy().mean())}
    return Concentration(
        table,
        settings | {"heap_length" if side else "height": extent},
        [*film.notes, *["t counts from the first picture."] * timed, _WALL],
        [View(picture, kinds, edges.get(span, np.empty(0))) for picture, kinds, span in shown],
    )


def _check(film: Pictures, given: ConcentrationSettings) -> str | None:
    """Returns the side of a deposit's feed."""
    refuse_settings(given, OF_DUMPS, f"{film.name} is a film")
    questions = {
        "large": "how the large grains look: light, dark, or a colour such as red",
        "pixel_scale": "such as 0.1mm",
    }
    if given.deposit is not None or len(film) == 1:
        refuse_settings(given, ("interval", "steady_after"), "One picture is measured")
    elif not film.even:
        raise InputError(f"The numbers of {film.name} are no times. Number them frame by frame.")
    else:
        questions["frame_rate"] = "such as 1000: the camera's, not that of playback"
    given.require(film.name, questions)
    return None if given.deposit is None else choice("deposit", given.deposit, ("left", "right"))


def _frame(
    film: Pictures, given: ConcentrationSettings, typical: int
) -> tuple[Callable[[Iterable[int]], Iterator[np.ndarray]], float, int]:
    """What gives upright, cropped and shrunk pictures; their pixel in metres; a grain in pixels."""
    stated = Conditions(pixel_scale=given.pixel_scale, crop=given.crop, rotate=given.rotate)
    description, (first,) = Description(xr.Dataset(), stated), film.take([typical])
    pixel, turns = quantity("pixel_scale", given.pixel_scale), turns_of(description)
    height, width = np.rot90(first, turns).shape[:2]
    x0, x1, y0, y1 = edges_within(crop_of(description), width, height)

    def cropped(picture: np.ndarray) -> np.ndarray:
        if picture.shape[:2] != first.shape[:2]:
            raise InputError(f"The pictures of {film.name} differ in size. Keep one size.")
        part = np.atleast_3d(np.rot90(picture, turns)[y0:y1, x0:x1])
        return np.ascontiguousarray(np.broadcast_to(part, (*part.shape[:2], 3)), np.float32)

    (least, most), across = _TUNING.resolved, min(x1 - x0, y1 - y0)
    diameter = least
    if given.d_small is not None:
        diameter = max(least, quantity("d_small", given.d_small, pixel) / pixel)
    elif across:
        diameter = max(least, apparent_diameter(cropped(first).mean(2)))
    if across < _FEWEST_GRAINS * diameter:
        raise InputError(
            f"{film.name} shows {x1 - x0} x {y1 - y0} pixels, too few for grains of "
            f"{diameter:.3g}. Check --d-small, --pixel-scale and --crop."
        )
    scale = min(1, most / diameter)

    def take(wanted: Iterable[int]) -> Iterator[np.ndarray]:
        for picture in film.take(wanted):
            yield cv2.resize(cropped(picture), None, None, scale, scale, cv2.INTER_AREA)

    return take, pixel / scale, round(diameter * scale)


def _before(lines: np.ndarray, place: float) -> np.ndarray:
    """The sum of each of (kinds, pixels) up to a place, which may cut a pixel."""
    return lines @ np.clip(place - np.arange(lines.shape[1]), 0, 1)


def _edges(cover: np.ndarray, bins: int, deposit: bool) -> np.ndarray:
    if not deposit:
        return edges_of(partial(_before, cover[None]), (0, len(cover)), bins)
    thick = np.flatnonzero(cover > _TUNING.thin_deposit * cover.max())
    return np.linspace(thick[0], thick[-1] + 1, bins + 1)
