"""A table of a steady layer: its velocity against depth, or against y."""

import xarray as xr

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.formats.columns import TIME_NAMES, U_NAMES
from grainflow.io.frame import Contents, Evidence, Reader
from grainflow.settings import drop_unset

_SPEEDS, _HEIGHTS = (*U_NAMES, "velocity", "speed"), ("y", "z", "height")


def _claims(file: File) -> bool:
    names = set(file.table.bare_names)
    return "x" not in names and bool(names & {"depth", *_HEIGHTS}) and bool(names & {*_SPEEDS})


def _read(file: File) -> Contents:
    table = file.table
    table.drop_flagged()
    name = "depth" if table.find("depth") else "y"
    place, u = table.need("depth", *_HEIGHTS), table.need(*_SPEEDS)
    if (clock := table.find(*TIME_NAMES, "frame")) and len(set(clock.values)) > 1:
        raise InputError(f"{file} has profiles at several times. Give their mean in steady flow.")
    table.refuse_unread(times=False)
    whole = table.complete([place.values, u.values])
    units = drop_unset({"length_unit": place.unit, "velocity_unit": u.unit})
    profile = xr.Dataset({"u": (name, u.values[whole])}, {name: place.values[whole]}, units)
    return Contents([profile], table.notes)


READER = Reader("profile", Evidence.USUAL_NAMES, _claims, _read)
