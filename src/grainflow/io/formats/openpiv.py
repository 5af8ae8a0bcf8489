"""OpenPIV's text files with a header. Those without one are in nameless.py."""

from grainflow.io.file import File
from grainflow.io.formats.columns import frames_of
from grainflow.io.frame import PIV, Contents, Evidence, Reader, moving

_RATIOS = ("s2n", "sig2noise", "snr")


def _read(file: File) -> Contents:
    table = file.table
    u, v = table.need("u").values, table.need("v").values
    flags, mask = table.find("flags"), table.find("mask")
    measured = None if flags or mask or table.find("valid") else moving(u, v)
    grains = (mask.values == 0) & ((flags.values == 0) | moving(u, v)) if flags and mask else None
    layout = "any" if {"t", "time", "frame"} & set(table.bare_names) else "whole grid"
    return Contents(
        frames_of(table, measured, grains=grains, facts=PIV, layout=layout), table.notes
    )


def _claims(file: File) -> bool:
    names = file.table.bare_names
    return names[:4] == list("xyuv") and bool({"flags", "mask", *_RATIOS} & set(names[4:5]))


READER = Reader("openpiv", Evidence.OWN_NAMES, _claims, _read)
