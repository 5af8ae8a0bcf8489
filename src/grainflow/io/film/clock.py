"""When each picture was taken, from the grains' own motion, and which are to be compared."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from grainflow.io.film.survey import fast_step, median_step
from grainflow.tuning import TUNING

_FAULTS, _MOTION = TUNING.film_faults, TUNING.motion


@dataclass(frozen=True)
class Clock:
    """Of the pictures that are no repeats."""

    pictures: np.ndarray
    """Their indices."""

    ticks: np.ndarray
    """Their times, in the camera's intervals."""

    speeds: np.ndarray
    """Of the fast grains between them, in pixels per interval."""

    repeats: np.ndarray
    """The indices of the others."""

    jumps: dict[int, int]
    """How many pictures are missing before the one with this index."""


def read_clock(steps: np.ndarray, counts: np.ndarray) -> Clock:
    """Grains have inertia, so a step of nothing is a repeat, and a doubled one has lost a picture.

    `steps` are a survey's, and `counts` the pictures' own numbers.
    """
    repeated = _find_repeats(fast_step(steps))
    numbered = np.diff(counts)[~repeated]
    steps = steps[~repeated] / numbered[:, None].astype(np.float32)
    ratios = np.array([_ratio_to_neighbours(steps, index) for index in range(len(steps))])
    intervals = np.where(ratios > _FAULTS.jump, np.round(ratios * numbered), numbered).astype(int)
    pictures = np.append(0, np.flatnonzero(~repeated) + 1)
    lost = intervals - numbered
    steps *= (numbered / intervals)[:, None]
    # Averaged as vectors, in which the noise of slow grains cancels.
    smooth = ndimage.uniform_filter1d(np.nan_to_num(steps), _FAULTS.neighbours + 1, axis=0)
    return Clock(
        pictures=pictures,
        ticks=np.append(0, np.cumsum(intervals)),
        speeds=fast_step(np.where(np.isfinite(steps), smooth, np.nan)),
        repeats=np.flatnonzero(repeated) + 1,
        jumps={int(pictures[i + 1]): int(lost[i]) for i in np.flatnonzero(lost)},
    )


def _find_repeats(sizes: np.ndarray) -> np.ndarray:
    reach = _FAULTS.neighbours
    padded = np.pad(sizes, reach, mode="reflect")
    largest = np.lib.stride_tricks.sliding_window_view(padded, reach).max(1)
    beside = np.minimum(largest[: len(sizes)], largest[reach + 1 :])
    repeated = (sizes < _FAULTS.repeat * beside) & (beside > _FAULTS.least_step)
    share, looser = _FAULTS.habit
    if repeated.mean() > share:
        repeated = sizes < looser * beside
    # A film that starts from rest has a first step that is small, but not nothing.
    repeated[:1] &= sizes[:1] == 0
    return repeated


def _ratio_to_neighbours(steps: np.ndarray, index: int) -> float:
    """The median, over the probes that move, of the step over that of the steps around it."""
    reach = min(
        _FAULTS.neighbours, index, len(steps) - 1 - index
    )  # even, for a flow that speeds up
    around = steps[index - reach : index + reach + 1]
    around = around[:, np.isfinite(around).all(0)]
    usual = median_step(around, axis=0)
    moving = np.abs(usual) > _FAULTS.least_step
    if moving.sum() < _FAULTS.least_probes:
        return 1.0
    ratios, sizes = (around[reach, moving] / usual[moving]).real, np.abs(usual[moving])
    if np.median(ratios) > _FAULTS.jump:  # over a long jump only slow grains are still followed
        ratios = ratios[np.argsort(sizes)[: max(len(sizes) // 3, _FAULTS.least_probes)]]
    return float(np.median(ratios))


def choose_pictures(clock: Clock, grain: int, cells: int, skipped: list[int]) -> np.ndarray:
    """For each field, the places in the clock of the four pictures that `measure_field` takes.

    The gap lets the fast grains move by `aimed_step`, and the fields tile the time in which grains
    move. No field draws on a `skipped` picture.
    """
    count, peak = len(clock.pictures), peak_speed(clock)
    widest = min(_MOTION.longest_gap, (count - 1) // 2)
    gap = int(np.clip(np.round(_MOTION.aimed_step * grain / (peak + 1e-9)), 1, widest))
    fewest, most = _MOTION.fields
    stride = int(np.clip((count - 2 * gap) // fewest, 1, 2 * gap))
    moving = ndimage.maximum_filter1d(clock.speeds, 4 * gap + 1) >= _MOTION.still * peak
    middles = np.arange(-(-gap // stride) * stride, count - gap, stride)
    places = middles[moving[middles], None] + [-gap, 0, -(-gap // 2), gap]
    # Across a jump the difference would be neither short nor centred.
    before, now, _, after = clock.ticks[places].T
    centred = np.abs(before + after - 2 * now) <= gap
    places = places[centred & ~np.isin(clock.pictures[places], skipped).any(1)]
    most = min(most, _MOTION.most_vectors // cells)
    return places[:: -(-len(places) // most) or 1]


def peak_speed(clock: Clock) -> float:
    return float(ndimage.median_filter(clock.speeds, 2 * _FAULTS.neighbours + 1).max())
