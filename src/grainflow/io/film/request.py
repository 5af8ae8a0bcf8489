"""What the conditions say of how a film is to be measured, in its own pixels."""

import re

import numpy as np

from grainflow import units
from grainflow.errors import InputError
from grainflow.io.description import Description
from grainflow.io.film.framing import Framing, apparent_diameter, choose_framing
from grainflow.io.film.pictures import Pictures
from grainflow.settings import flag

_OF_VECTORS = "frame_interval", "pair_interval", "length_unit", "velocity_unit", "flip_v", "window"
_LOOKS = 3
"""Pictures in which the grains' size is judged, since the first may be empty."""


def refuse_settings_of_vectors(description: Description, name: str) -> None:
    for setting in _OF_VECTORS:
        if getattr(description.given, setting) not in (None, ""):
            raise InputError(
                f"{name} is a film, which takes --frame-rate and --pixel-scale. "
                f"Leave out {flag(setting)}."
            )


def stated_diameter(description: Description) -> float | None:
    if (diameter := description.given.grain_diameter) is None:
        return None
    if description.pixel:
        return description.number("grain_diameter") / description.pixel
    number, unit = units.split(diameter, "--grain-diameter")
    return number if units.is_in_pixels(unit) else None


def frame_film(pictures: Pictures, description: Description) -> Framing:
    if not (diameter := stated_diameter(description)):
        looks = np.unique(np.linspace(0, len(pictures) - 1, _LOOKS).astype(int))
        diameter = float(np.median([apparent_diameter(one) for one in pictures.take(looks)]))
    return choose_framing(pictures, diameter, crop_of(description), turns_of(description))


def crop_of(description: Description) -> list[float] | None:
    if not (crop := description.given.crop):
        return None
    edges = re.split(r"\s*:\s*", crop) if isinstance(crop, str) else list(crop)
    if len(edges) != 4:
        raise InputError(f"--crop takes X0:X1:Y0:Y1 in pixels, such as 0:900:40:320, not {crop!r}.")
    pixels = []
    for edge in edges:
        number, unit = units.split(edge, "--crop")
        if unit and not units.is_in_pixels(unit):
            if not description.pixel:
                raise InputError(f"--crop {edge} needs --pixel-scale. Or give it in pixels.")
            number = units.magnitude(edge, "m", "--crop") / description.pixel
        pixels.append(number)
    return np.sort(np.reshape(pixels, (2, 2))).ravel().tolist()


def turns_of(description: Description) -> int:
    number, unit = units.split(description.given.rotate or 0, "--rotate")
    if number % 90 or (number and not unit.lower().startswith(("deg", "°"))):
        raise InputError("--rotate takes 90deg, 180deg or 270deg. Give a smaller tilt as --slope.")
    return -round(number / 90)
