"""Names what is wrong with a film, and refuses one whose velocities would be wrong."""

from collections.abc import Iterable

import numpy as np
from scipy import ndimage

from grainflow.errors import InputError
from grainflow.io.film.clock import Clock, peak_speed
from grainflow.io.film.optical_flow import Field
from grainflow.tuning import TUNING

_TUNING, _MOTION = TUNING.film_faults, TUNING.motion
_LISTED = 5
_WORST_TENTH = 0.9


def check_clock(clock: Clock, used: np.ndarray, name: str) -> list[str]:
    """`used` are the indices of the pictures that are compared."""
    for index, missing in clock.jumps.items():
        if missing > _TUNING.most_missing and used.min() < index <= used.max():
            raise InputError(
                f"{name} has dropped too many pictures before number {index + 1} for their time to "
                "be told. Leave out those on one side with --skip-frames."
            )
    notes = []
    if len(clock.repeats):
        notes.append(
            f"Repeated pictures, left out with their time: {_numbers(clock.repeats.tolist())}."
        )
    if clock.jumps:
        notes.append(
            f"Dropped pictures: the grains' motion shows {sum(clock.jumps.values())} missing, "
            f"before {_numbers(clock.jumps)}. The times allow for them."
        )
    return notes


def name_flicker(brightness: np.ndarray) -> list[str]:
    """A running mean follows the grains as they spread, and not the mains."""
    usual = ndimage.uniform_filter1d(brightness, min(_TUNING.flicker_span, len(brightness)))
    flicker = np.sqrt(np.mean((brightness - usual) ** 2)) / (brightness.mean() or 1)
    return [f"The light flickers by {flicker:.0%}, which is evened out."] * bool(
        flicker > _TUNING.flicker
    )


def name_shake(offsets: np.ndarray, shrink: float) -> list[str]:
    largest = shrink * np.abs(offsets).max()
    note = f"The camera shakes by up to {largest:.1f} pixels, which is undone from resting grains."
    return [note] * bool(largest)


def name_wrong_size(stated: float, apparent: float) -> list[str]:
    """Both are in pixels."""
    stated, apparent = (max(size, _MOTION.grain_pixels[0]) for size in (stated, apparent))
    note = (
        f"The grains look {apparent:.0f} pixels wide, and not {stated:.0f}. Check "
        "--grain-diameter, --pixel-scale and the focus."
    )
    return [note] * (max(stated / apparent, apparent / stated) > _TUNING.size_ratio)


def check_fields(fields: Field, clock: Clock, gap: float, grain: int, name: str) -> list[str]:
    """`fields` are stacked in time, and compare pictures `gap` intervals apart."""
    dense, followed, speed = fields.dense, fields.followed, np.abs(fields.velocity)
    if not dense.any():
        raise no_motion(name)
    fast = followed & (speed > peak_speed(clock) / 2)
    sharpness = np.median(fields.sharpness[fast]) if fast.sum() > TUNING.observing.speck else 1
    blurred = sharpness < _TUNING.blur
    lost = np.quantile(
        (dense & ~followed).sum((1, 2)) / np.maximum(dense.sum((1, 2)), 1), _WORST_TENTH
    )
    step = peak_speed(clock) / grain
    if not followed.sum() > dense.sum() / 2 and step < _TUNING.longest_step:
        raise InputError(
            f"{name} holds no moving grains that can be followed: one picture does not match the "
            "next. Film faster, with more light and less noise."
        )
    if lost > _TUNING.most_lost or step > _TUNING.longest_step:
        cause = "are blurred by their motion" if blurred else "take too large a step"
        remedy = "Shorten the exposure" if blurred else "Film at a higher frame rate"
        raise InputError(
            f"The grains in {name} {cause} between pictures: the fast ones move {step:.1f} "
            f"diameters or more, and up to {lost:.0%} cannot be followed. {remedy}."
        )
    if not moving(fields, gap).sum() > TUNING.observing.speck:
        raise no_motion(name)
    note = (
        f"The fast grains are blurred by their motion: they are {sharpness**0.5:.0%} as sharp "
        "along it as across it. A shorter exposure would sharpen their vectors."
    )
    return [note] * bool(blurred)


def moving(fields: Field, gap: float) -> np.ndarray:
    least = np.maximum(_TUNING.least_step / gap, TUNING.observing.least_signal * fields.deviation)
    return fields.followed & (np.abs(fields.velocity) > least)


def no_motion(name: str) -> InputError:
    return InputError(
        f"{name} holds no moving grains. Check the file, and that --grain-diameter, --pixel-scale "
        "and --crop describe it."
    )


def _numbers(indices: Iterable[int]) -> str:
    """As a user counts pictures, from 1."""
    numbers = [str(index + 1) for index in indices]
    more = f" and {len(numbers) - _LISTED} more" * (len(numbers) > _LISTED)
    return ", ".join(numbers[:_LISTED]) + more
