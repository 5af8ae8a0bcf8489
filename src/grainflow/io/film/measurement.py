"""`measure_film`: two passes over the pictures, of which few are held at a time."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import xarray as xr
from scipy import ndimage

from grainflow.data.layout import COVER, GRID, PICTURE, PICTURE_AXES, VELOCITY_SD, with_notes
from grainflow.data.region import evenly
from grainflow.errors import InputError
from grainflow.io.description import Description
from grainflow.io.exclusion import frame_numbers
from grainflow.io.film import faults
from grainflow.io.film.clock import choose_pictures, read_clock
from grainflow.io.film.framing import CELL, Framing, apparent_diameter
from grainflow.io.film.grains import Cover
from grainflow.io.film.masks import covers_for
from grainflow.io.film.optical_flow import WINDOW_STEPS, Field, measure_field
from grainflow.io.film.pictures import Pictures
from grainflow.io.film.reel import Reel
from grainflow.io.film.request import frame_film, stated_diameter
from grainflow.io.film.shake import find_shake, steadied
from grainflow.io.film.survey import survey
from grainflow.progress import Watcher
from grainflow.threads import in_turn
from grainflow.tuning import TUNING

_FEWEST = 3
_SHOWN, _SHOWN_SIDE, _SHOWN_RANGE = 24, 640, (0.1, 99.9)
"""The pictures that are kept for figures: how many, their longer side, and their percentiles."""


def measure_film(film: Pictures, description: Description, watch: Watcher | None) -> xr.Dataset:
    """In pixels from the picture's top left corner, and intervals from the first picture."""
    if len(film) < _FEWEST:
        raise InputError(
            f"{film.name} holds {len(film)} of the {_FEWEST} or more pictures that velocities "
            "need. Give a video, a TIFF stack or a folder of numbered images."
        )
    if not film.even:
        raise InputError(f"{film.name} is numbered unevenly. Number it picture by picture.")
    given, framing = description.given, frame_film(film, description)
    skipped = [] if given.skip_frames is None else frame_numbers(given.skip_frames, len(film))
    reel = Reel(film, framing, watch)
    surveyed = survey(reel.first_pass(), framing.grain)
    offsets = find_shake(surveyed.steps, framing.grain)
    clock = read_clock(surveyed.steps - np.diff(offsets)[:, None], film.counts)
    places = choose_pictures(clock, framing.grain, int(np.prod(framing.cells)), skipped)
    if not len(places):
        raise faults.no_motion(film.name)
    groups, ticks = clock.pictures[places], clock.ticks[places]
    notes = [*film.notes, *faults.check_clock(clock, groups, film.name)]
    wanted = {index: complex(offsets[index]) for index in groups[:, 1].tolist()}
    covers = covers_for(film, framing, wanted, reel.samples, given.mask)
    shown = evenly(len(groups), _SHOWN)

    def measure(job: tuple[int, list[np.ndarray], Cover]) -> tuple[Field, Any]:
        index, pictures, cover = job
        pictures = list(map(steadied, pictures, offsets[groups[index]].tolist(), strict=True))
        field = measure_field(pictures, ticks[index], cover(pictures[1]), framing.grain)
        return field, _shrink(pictures[1]) if index in shown else None

    grouped = _in_groups(groups, reel.second_pass(np.unique(groups).tolist()))
    measured = list(in_turn(measure, zip(range(len(groups)), grouped, covers, strict=False)))
    fields = Field(*map(np.array, zip(*(field for field, _ in measured), strict=True)))
    gap = float(np.median(ticks[:, -1] - ticks[:, 1]))
    notes += faults.name_flicker(surveyed.brightness)
    notes += faults.name_shake(offsets, framing.shrink)
    notes += faults.check_fields(fields, clock, gap, framing.grain, film.name)
    if stated := stated_diameter(description):
        apparent = framing.shrink * np.median([apparent_diameter(one) for one in reel.samples[::4]])
        notes += faults.name_wrong_size(stated, float(apparent))
    flow = _as_flow(_without_fixtures(fields, gap), ticks[:, 1], framing)
    flow[PICTURE] = _as_pictures([measured[i][1] for i in shown], ticks[shown, 1], framing)
    return with_notes(flow, notes)


def _in_groups(groups: np.ndarray, pictures: Iterator[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """`pictures` are those that the `groups` name, each once and in order."""
    numbered, held = zip(np.unique(groups).tolist(), pictures, strict=True), {}
    for group in groups.tolist():
        held = {index: picture for index, picture in held.items() if index >= group[0]}
        while group[-1] not in held:
            held.update([next(numbered)])
        yield [held[index] for index in group]


def _without_fixtures(fields: Field, gap: float) -> Field:
    """A patch of texture that stands apart and never moves is a ruler, a label or a clamp."""
    moved, fixed = faults.moving(fields, gap).any(0), np.zeros(fields.cover.shape[1:], bool)
    for cover in fields.cover:
        patches = np.zeros(cover.shape, np.int32)
        ndimage.label(cover > 0.5, output=patches)
        fixed |= (patches > 0) & ~np.isin(patches, patches[moved])
    return fields._replace(cover=fields.cover * ~fixed)


def _as_flow(fields: Field, ticks: np.ndarray, framing: Framing) -> xr.Dataset:
    depth, (grains, share) = CELL * fields.cover.sum(1, keepdims=True), TUNING.motion.front
    sound = fields.followed & (depth >= min(grains, share * depth.max()))
    speeds = {
        "u": np.real(fields.velocity),
        "v": np.imag(fields.velocity),
        VELOCITY_SD: fields.deviation,
    }
    variables = {
        name: np.where(sound, one * framing.shrink, np.nan) for name, one in speeds.items()
    }
    variables |= {"grains": fields.cover > 0.5, COVER: fields.cover}
    x, y = (framing.axis(axis, count) for axis, count in enumerate(framing.cells))
    return xr.Dataset(
        {name: (GRID, values) for name, values in variables.items()},
        {"t": ticks.astype(float), "y": y, "x": x},
        {"window_steps": WINDOW_STEPS},
    )


def _shrink(picture: np.ndarray) -> np.ndarray:
    scale = min(1, _SHOWN_SIDE / max(picture.shape))
    return cv2.resize(picture, None, None, scale, scale, cv2.INTER_AREA)


def _as_pictures(pictures: list[np.ndarray], ticks: np.ndarray, framing: Framing) -> xr.DataArray:
    low, high = np.percentile(pictures[len(pictures) // 2], _SHOWN_RANGE)
    gain = 255 / (high - low or 1)
    grey = np.array(
        [cv2.addWeighted(p, gain, p, 0, -low * gain, dtype=cv2.CV_8U) for p in pictures]
    )
    places = ticks.astype(float), framing.axis(1, grey.shape[1]), framing.axis(0, grey.shape[2])
    return xr.DataArray(grey, dict(zip(PICTURE_AXES, places, strict=True)))
