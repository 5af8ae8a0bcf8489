"""Which species each particle of a dump belongs to."""

import numpy as np

from grainflow.errors import InputError
from grainflow.tuning import TUNING

_TUNING = TUNING.shares


def species_of(diameter: np.ndarray, types: np.ndarray | None, notes: list[str]) -> np.ndarray:
    """Numbered from 0, smallest first: by type if each type has one size, and else by size."""
    if types is not None:
        names, kind = np.unique(types, return_inverse=True)
        own = [np.unique(diameter[kind == index]) for index in range(len(names))]
        if own[1:] and all(_gaps(sizes) in ([], None) for sizes in own):
            means = np.bincount(kind, diameter) / np.bincount(kind)
            alike = means.max() < _TUNING.same_size * means.min()
            order = np.arange(len(names)) if alike else np.argsort(means)
            listed = ", ".join(f"{name:g}" for name in names[order])
            how = "of one size, and the last counts as large" if alike else "smallest first"
            notes.append(f"The species are the types {listed}, {how}.")
            return np.argsort(order)[kind]
    if not (gaps := _gaps(np.unique(diameter))):
        raise InputError(
            f"The diameters run from {diameter.min():.4g} to {diameter.max():.4g} m, and do not "
            "fall into separate sizes. Give each species a type of its own, and dump the type."
        )
    notes.append(f"The species are {len(gaps) + 1} separate sizes.")
    return np.searchsorted(gaps, diameter)


def _gaps(sizes: np.ndarray) -> list[float] | None:
    """The diameters that part the rising `sizes` into species. None if they are a continuum."""
    steps = np.diff(np.log(sizes))
    (least, sure), widest = np.log(_TUNING.size_gaps), steps.max(initial=0)
    if widest < sure:
        if sizes[-1] <= _TUNING.one_species * sizes[0]:
            return []
        if widest < max(least, _TUNING.rare_gap * steps.mean()):
            return None
    cut = steps.argmax() + 1
    below, above = _gaps(sizes[:cut]), _gaps(sizes[cut:])
    return None if below is None or above is None else [*below, sizes[cut - 1], *above]
