"""A sieve analysis, as the sizes and the shares of a blend."""

import re
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.table import Column, Table

_APERTURES = "aperture", "opening", "sieve", "sieve size", "mesh size"
_SIZES = "size", "d", "diameter"
_RETAINED = "retained", "mass retained", "% retained", "percent retained"
_AMOUNTS = "fraction", "mass", "weight", "share"
_PASSING = "passing", "% passing", "percent passing", "cumulative passing", "finer", "% finer"
_PAN = re.compile(r"^(\W*)(pan|bottom|receiver)\b", re.IGNORECASE | re.MULTILINE)


def read_sieves(source: Any, notes: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Rising diameters in metres, and shares that add up to one. `notes` gains what was assumed.

    What lies between two sieves has their geometric mean. The pan and the top sieve are taken to
    continue the series. A column `size` with `fraction` holds the classes' own diameters.
    """
    name, columns = _columns(source, notes)
    kind, (size, amount) = list(columns)[1], columns.values()
    order = np.argsort(size)
    size, amount = size[order], amount[order]
    if not (
        0 <= np.min([size, amount]) <= np.max([size, amount]) < np.inf
        and amount.any()
        and np.diff(size).all()
    ):
        raise InputError(f"{name} needs distinct sizes, and no negative or infinite number.")
    if kind == "passing":
        size, amount = _retained_from_passing(size, amount, name)
    if kind != "fraction":
        size = _between_sieves(size, name)
        listed = ", ".join(f"{1000 * one:.3g}" for one in size[amount > 0])
        notes.append(f"The sieves' classes are taken to have diameters of {listed} mm.")
    elif not size.all():
        raise InputError(f"{name} has a size of 0. If that is a pan, name the amounts retained.")
    return size[amount > 0], amount[amount > 0] / amount.sum()


def _columns(source: Any, notes: list[str]) -> tuple[str, dict[str, np.ndarray]]:
    if isinstance(source, str | PathLike):
        table = Table(_PAN.sub(r"\g<1>0", File(Path(source)).text), name := str(source))
        find = table.find
    else:
        table, name = None, "The sieve analysis"

        def find(*wanted: str) -> Column | None:
            found = (np.ravel(source[one]).astype(float) for one in wanted if one in source)
            return next((Column(values, None) for values in found), None)

    aperture = find(*_APERTURES)
    amounts = {"retained": find(*_RETAINED), "passing": find(*_PASSING)}
    amounts["retained" if aperture else "fraction"] = amounts["retained"] or find(*_AMOUNTS)
    size, kind = aperture or find(*_SIZES), next((k for k, one in amounts.items() if one), None)
    if not (size and kind and (amount := amounts[kind])):
        raise InputError(
            f"{name} needs the columns aperture and retained, aperture and passing, or size and "
            "fraction, with a unit as in aperture [mm]."
        )
    columns = {"size": size.to("m", name), kind: amount.values}
    if table is None:
        return name, columns
    if not table.complete(columns.values()).all():
        raise InputError(f"{name} has a row with a missing number. Fill it in, with 0 for none.")
    notes += table.notes
    return name, columns


def _retained_from_passing(
    aperture: np.ndarray, passing: np.ndarray, name: str
) -> tuple[np.ndarray, np.ndarray]:
    whole = 100 if passing.max() > 1 else 1
    if (np.diff(passing) < 0).any() or passing.max() > whole:
        raise InputError(f"In {name}, what passes must rise with the aperture, to at most 100%.")
    passing, aperture = passing[aperture > 0], aperture[aperture > 0]
    return np.append(0, aperture), np.diff(passing, prepend=0, append=whole)


def _between_sieves(aperture: np.ndarray, name: str) -> np.ndarray:
    """The diameter of what lies on each."""
    sieves = aperture[aperture > 0]
    if len(sieves) < 2:
        raise InputError(f"{name} has fewer than two sieves. Give --sizes and --fractions.")
    edges = np.array([sieves[0] ** 2 / sieves[1], *sieves, sieves[-1] ** 2 / sieves[-2]])
    return np.sqrt(edges[1:] * edges[:-1])[-len(aperture) :]
