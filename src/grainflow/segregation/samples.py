"""The sample between whose repeats a share's relative standard deviation is taken."""

from typing import NamedTuple

import numpy as np

from grainflow import units
from grainflow.errors import InputError
from grainflow.physics.mixture import Blend, Mixture
from grainflow.segregation.settings import SegregationSettings

_LABEL = "--sample-size"


class Sample(NamedTuple):
    volume: float
    """Of its solids."""

    side: float
    """Of the cube that it fills."""


def sample_of(
    given: SegregationSettings, mixture: Mixture | Blend, packing: float
) -> Sample | None:
    if given.sample_size is None:
        return None
    number, unit = units.split(given.sample_size, _LABEL)
    if not unit or number <= 0:
        raise InputError(f"{_LABEL} is a mass or a volume with its unit, such as 5g or 2mL.")
    if unit.lower().endswith(("g", "gram", "grams")):
        if given.grain_density is None:
            raise InputError("A sample's mass needs --grain-density. Give that, or its volume.")
        volume = units.magnitude(given.sample_size, "kg", _LABEL) / mixture.grain_density
    else:
        volume = packing * units.magnitude(given.sample_size, "m**3", _LABEL)
    if volume < np.pi / 6 * mixture.sizes[-1] ** 3:
        raise InputError(f"{_LABEL} {given.sample_size} is less than one large grain. Raise it.")
    return Sample(volume, (volume / packing) ** (1 / 3))
