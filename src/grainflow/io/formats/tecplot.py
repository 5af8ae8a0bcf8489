"""Tecplot point data, as DaVis, TSI Insight, PIVlab and OpenPIV for MATLAB write it."""

import re

import numpy as np

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.formats import pivlab
from grainflow.io.formats.columns import GOOD_IF_ONE, U_NAMES, V_NAMES, frames_of
from grainflow.io.frame import PIV, Contents, Evidence, Frame, Reader, expect_rows, moving
from grainflow.io.table import Table

_VARIABLES = re.compile(r'VARIABLES\s*=((?:[\s,;]*"[^"]*")+|.*?(?=ZONE|\n))', re.IGNORECASE)
_ZONE = re.compile(r"^(?=\W*ZONE\b)", re.IGNORECASE | re.MULTILINE)


def _read(file: File) -> Contents:
    if re.search(r"=\s*(block|fe\w+)\b", file.head):
        raise InputError(f"{file} is Tecplot data in blocks or elements. Export it as F=POINT.")
    top, *zones = _ZONE.split(file.text)
    tables = [Table(zone, str(file)) for zone in zones] if zones[1:] else [file.table]
    header = top * bool(zones[1:]) + "\n".join(tables[0].preamble)
    if note := pivlab.statistics_note(header, file):
        return Contents([], [note])
    listed = _VARIABLES.search(header.replace('""', '"') + "\n")
    listed = listed[1] if listed else ""
    names = re.findall(r'"([^"]*)"', listed) or re.findall(r"[^\s,;]+", listed)
    frames = [frame for table in tables for frame in _frames(table, names, header)]
    program = "tsi" if "chc" in tables[0].bare_names else None
    if "isnan" in tables[0].bare_names:
        return Contents(frames, [*tables[-1].notes, pivlab.UNMARKED], "pivlab-tecplot")
    return Contents(frames, tables[-1].notes, program)


def _frames(table: Table, names: list[str], header: str) -> list[Frame]:
    if len(names) != table.width:
        raise InputError(f"{table.source} names {len(names)} VARIABLES for {table.width} columns.")
    table.names = [re.sub(r"^(\w) ([^\s\[(]+)$", r"\1 [\2]", name) for name in names]
    if sizes := re.findall(r"\b[IJK]\s*=\s*(\d+)", " ".join(table.preamble), re.IGNORECASE):
        expect_rows(table.source, len(table), sizes)
    facts, code = dict(PIV), table.find("chc")
    measured = moving(table.need(*U_NAMES).values, table.need(*V_NAMES).values)
    if "isnan" in table.bare_names:
        facts |= pivlab.tecplot_units(header)
    if {"isnan", *GOOD_IF_ONE} & set(table.bare_names):
        measured = None
    elif code:
        # OpenPIV borrows TSI's name for a ratio of signal to noise, and zeroes its outliers.
        measured = (code.values > 0) & (measured | (not np.any(code.values % 1)))
    if gap := re.search(r'MicrosecondsPerDeltaT="+([\d.]+)"', header, re.IGNORECASE):
        facts["pair_interval"] = float(gap[1]) * 1e-6
    return frames_of(table, measured, facts=facts, layout="whole grid" if sizes[1:] else "any")


def _claims(file: File) -> object:
    return re.search(r"variables\s*=", file.head)


READER = Reader("tecplot", Evidence.SYNTAX, _claims, _read)
