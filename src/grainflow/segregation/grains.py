"""The mixture that a user describes: two sizes, a list of them, or a sieve analysis."""

import re
from typing import Any

import numpy as np

from grainflow import units
from grainflow.errors import InputError
from grainflow.io.sieves import read_sieves
from grainflow.physics.mixture import Blend, Mixture
from grainflow.segregation.settings import SegregationSettings
from grainflow.settings import flag, quantity, refuse_settings

MAX_SIZES = 20
_ANY_DENSITY = 2500
"""The density cancels unless a pressure or a mass is given, and then it is asked for."""

_ROUNDING, _SAME_MEAN = 0.011, 0.01
"""By how much fractions may miss a sum of one, and --mean-large the mean of --initial."""


def lists_sizes(given: SegregationSettings) -> bool:
    """Then the results have a share for each size, even if there are two."""
    return given.sizes is not None or given.sieve is not None


def mixture_of(given: SegregationSettings, mean: float | None, notes: list[str]) -> Mixture | Blend:
    """`mean` is that of the large grains at the start, where --initial gives one."""
    density = _ANY_DENSITY if given.grain_density is None else given.grain_density
    density, ratio = (
        quantity("grain_density", density),
        quantity("density_ratio", given.density_ratio),
    )
    if not lists_sizes(given):
        return Mixture(*_two_sizes(given, mean), density, ratio)
    own = ["sizes", "fractions"] if given.sieve is None else ["sieve"]
    of_grains = "d_large", "d_small", "mean_large", "sizes", "fractions", "initial"
    others = (name for name in of_grains if name not in own)
    refuse_settings(given, others, f"{flag(own[0])} gives the whole blend")
    sizes, fractions = _listed(given) if given.sieve is None else read_sieves(given.sieve, notes)
    if not 2 <= len(sizes) <= MAX_SIZES:
        raise InputError(f"The blend has {len(sizes)} sizes. Give 2 to {MAX_SIZES}.")
    if len(sizes) == 2:
        return Mixture(float(sizes[1]), float(sizes[0]), float(fractions[1]), density, ratio)
    if ratio != 1:
        raise InputError("--density-ratio is for two sizes. Leave it out.")
    return Blend(sizes, fractions, density)


def _two_sizes(given: SegregationSettings, mean: float | None) -> tuple[float, float, float]:
    if given.d_large is None or given.d_small is None or given.fractions is not None:
        raise InputError("Segregation needs --d-large and --d-small, or --sizes and --fractions.")
    large, small = quantity("d_large", given.d_large), quantity("d_small", given.d_small)
    if small > large:
        raise InputError("--d-small is larger than --d-large. Swap them.")
    stated = mean if given.mean_large is None else quantity("mean_large", given.mean_large)
    if stated is None:
        raise InputError("Give --mean-large, the share of large grains, or an --initial profile.")
    if mean is not None and abs(stated - mean) > _SAME_MEAN:
        raise InputError(f"--initial has a mean of {mean:.3g}. Leave out --mean-large.")
    return large, small, stated if mean is None else mean


def _listed(given: SegregationSettings) -> tuple[np.ndarray, np.ndarray]:
    if given.fractions is None:
        raise InputError("--sizes needs --fractions, the share of each, such as 0.2,0.5,0.3.")
    sizes, fractions = (_numbers(name, getattr(given, name)) for name in ("sizes", "fractions"))
    if len(sizes) != len(fractions):
        raise InputError(
            f"There are {len(sizes)} --sizes and {len(fractions)} --fractions. Give one for each, "
            "with decimal points, or with semicolons between them."
        )
    if (np.diff(sizes) < 0).any():
        raise InputError("--sizes must rise. List the smallest first, with --fractions to match.")
    if abs(fractions.sum() - 1) > _ROUNDING:
        raise InputError(f"--fractions add up to {fractions.sum():.4g}. Make them add up to 1.")
    return sizes, fractions / fractions.sum()


def _numbers(name: str, typed: Any) -> np.ndarray:
    """With semicolons between them, they may have decimal commas."""
    items = np.ravel(typed).tolist()
    if isinstance(typed, str):
        items = [item for item in re.split(";" if ";" in typed else ",", typed) if item.strip()]
    if len({bool(units.split(item, flag(name))[1]) for item in items}) > 1:
        raise InputError(f"{flag(name)} has a unit on only some. Write it on each, as in 1mm,2mm.")
    return np.array([quantity(name, item) for item in items])
