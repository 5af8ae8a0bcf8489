"""Shares of the volume, from a particle dump."""

from functools import partial

import numpy as np
import xarray as xr

from grainflow import units
from grainflow.data.layout import notes_of, source_of
from grainflow.errors import InputError
from grainflow.io import dumps
from grainflow.io.concentration.bins import amounts_in, edges_of, spans_of, table_of
from grainflow.io.concentration.result import Concentration
from grainflow.io.concentration.settings import OF_FILMS, ConcentrationSettings
from grainflow.io.concentration.species import species_of
from grainflow.settings import choice, flag, quantity, refuse_settings


def measure_dump(dump: xr.Dataset, given: ConcentrationSettings) -> Concentration:
    source, notes = source_of(dump), list(notes_of(dump))
    refuse_settings(given, OF_FILMS, f"{source} is a particle dump")
    given.require(source, _questions(dump, given))
    up = choice("vertical", given.vertical, "yz")
    if up not in dump or not np.ptp(dump[up].values):
        raise InputError(f"The particles of {source} do not spread along {up}. Check --vertical.")
    if (own := dumps.stated_diameters(dump)) is None:
        raise InputError(f"{source} has no sizes. Dump the radius or the diameter too.")
    metres, discs = _unit(dump, given, "length_unit", "m"), dumps.are_discs(dump, own)
    z, diameter = metres * dump[up].values, metres * own
    volume = dumps.volume_of(diameter, discs)
    species = species_of(diameter, dump["type"].values if "type" in dump else None, notes)
    count, times = species.max() + 1, _times(dump, given)

    def below(among: np.ndarray, height: float) -> np.ndarray:
        share = _share_below((height - z[among]) / (diameter[among] / 2), discs)
        return np.bincount(species[among], volume[among] * share, count)

    spans, reach = spans_of(times, given), (z.min() - diameter.max(), z.max() + diameter.max())
    amounts, heights, middles = [], [], []
    for span in np.unique(spans[spans >= 0]):
        among = np.flatnonzero(spans == span)
        edges = edges_of(partial(below, among), reach, given.bins)
        amounts.append(amounts_in(partial(below, among), edges))
        heights.append(np.ptp(edges))
        middles.append(times[among].mean())
    height, totals = float(np.mean(heights)), np.sum(amounts, axis=(0, 1))
    sizes = (np.bincount(species, volume * diameter) / np.bincount(species, volume)).tolist()
    shares = (totals / totals.sum()).tolist()
    grains = {"sizes": sizes, "fractions": shares}
    if count == 2:
        grains = {"d_large": max(sizes), "d_small": min(sizes), "mean_large": shares[1]}
    timed = given.steady_after is None and times.any()
    notes += ["t counts from the first snapshot."] * bool(timed)
    table = table_of(np.array(amounts), "z", height, middles if timed else None)
    return Concentration(table, grains | {"height": height}, notes)


def _share_below(s: np.ndarray, discs: bool) -> np.ndarray:
    """Of a grain, below a plane that is s radii above its centre:

    (2 + 3 s - s^3) / 4 of a sphere,        1/2 + (asin s + s sqrt(1 - s^2)) / pi of a disc
    """
    s = np.clip(s, -1, 1)
    return 0.5 + ((np.arcsin(s) + s * np.sqrt(1 - s**2)) / np.pi if discs else s * (3 - s**2) / 4)


def _questions(dump: xr.Dataset, given: ConcentrationSettings) -> dict[str, str]:
    questions = {"vertical": "y or z, the axis that points up"}
    if "length_unit" not in dump.attrs:
        questions["length_unit"] = "such as m, or 1.5mm for reduced units"
    if "t" not in dump and np.ptp(dump["timestep"].values):
        questions["time_step"] = "the simulation's step in seconds"
    elif "t" in dump and np.ptp(dump["t"].values) and "time_unit" not in dump.attrs:
        questions["time_unit"] = "such as s, or 12ms for reduced units"
    if "t" in dump:
        refuse_settings(given, ("time_step",), f"{source_of(dump)} has times of its own")
    return questions


def _times(dump: xr.Dataset, given: ConcentrationSettings) -> np.ndarray:
    """Seconds since the first snapshot."""
    clock = dump["t" if "t" in dump else "timestep"].values.astype(float)
    if not (clock := clock - clock.min()).any():
        return clock
    if "t" in dump:
        return clock * _unit(dump, given, "time_unit", "s")
    return clock * quantity("time_step", given.time_step)


def _unit(dump: xr.Dataset, given: ConcentrationSettings, name: str, target: str) -> float:
    """In SI, from a unit such as mm or from a quantity such as 1.5mm."""
    text = str(dump.attrs[name] if getattr(given, name) is None else getattr(given, name)).strip()
    size = units.magnitude(f"1{text}" if text[:1].isalpha() else text, target, flag(name))
    if size <= 0:
        raise InputError(f"{flag(name)} must be positive, not {text}.")
    return size
