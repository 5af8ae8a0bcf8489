"""Tables of numbers, as programs export them and as people save them."""

import csv
import io
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from grainflow import units
from grainflow.errors import InputError

MAX_BYTES = 2**31
_SEPARATORS = ("\t", ";", " ", ",", "|")
_NUMBER = re.compile(r"[-+]?((\d+([.,]\d+|\.)?|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_LABEL = re.compile(r"(.*?)\s*(?:[(\[]([^)\]]*)[)\]]\s*)*")
_SPACED_NAMES = (
    re.compile(r'[^\s"]+(?:\s+[(\[][^)\]]*[)\]])*'),  # words, each with any unit after it
    re.compile(r"[^\s\[][^\[]*\[[^\]]*\]"),  # phrases that all end in a unit
)
_UNIT = re.compile(r"[(\[]?(|-|1|1/s|[mck]?(m|s|Pa)(/s)?|px(/\w+)?)[)\]]?", re.IGNORECASE)
_HEADER_LINES = 200


class Column(NamedTuple):
    values: np.ndarray
    unit: str | None

    def to(self, target: str, label: str) -> np.ndarray:
        """In `target` units. A column that names no unit is taken to be in them."""
        return self.values * units.factor(self.unit or target, target, label)


@dataclass(frozen=True)
class Table:
    path: Path
    preamble: list[str]
    """The lines above the numbers."""

    cells: pd.DataFrame

    @property
    def width(self) -> int:
        return self.cells.shape[1]

    @cached_property
    def names(self) -> list[str]:
        """The column headings, with the units from any row of them beneath, or nothing."""
        rows = [names for line in self.preamble[-3:] if (names := self._headings(line))]
        if len(rows) > 1 and all(map(_UNIT.fullmatch, rows[-1])):
            pairs = zip(rows[-2], (unit.strip("[]()-") for unit in rows[-1]), strict=True)
            return [f"{name} [{unit}]" if unit else name for name, unit in pairs]
        return rows[-1] if rows else []

    def _headings(self, line: str) -> list[str]:
        line = line.lstrip("#% ")
        splits = [_fields(line, separator) for separator in _SEPARATORS if separator != " "]
        splits += [pattern.findall(line) for pattern in _SPACED_NAMES]
        return next((names for names in splits if len(names) == self.width), [])

    def at(self, index: int) -> np.ndarray:
        if index >= self.width:
            raise InputError(f"{self.path} has {self.width} columns, and needs {index + 1}.")
        raw = self.cells.iloc[:, index]
        if raw.dtype.kind in "fiub":
            return raw.to_numpy(float)
        text = raw.astype(str).str.strip()
        numbers = pd.Series(pd.to_numeric(text.str.replace(",", "."), errors="coerce"))
        wrong = numbers.isna() & raw.notna() & ~text.str.lower().isin(["", "nan"])
        if wrong.any():
            row = int(np.argmax(wrong))
            raise InputError(
                f"{self.path} has {text.iloc[row]!r} in row {row + 1} of column {index + 1}. "
                "Replace it with a plain number."
            )
        return numbers.to_numpy(float)

    def find(self, *wanted: str, names: list[str] | None = None) -> Column | None:
        """The first of the `wanted` columns that exists, whatever its case or unit."""
        labels = [parse_label(name) for name in names or self.names]
        for name in wanted:
            found = [
                index for index, label in enumerate(labels) if label[0] == name.replace("_", "")
            ]
            if len({labels[index][1] for index in found}) < len(found):
                raise InputError(f"{self.path} has two columns named {name}. Remove one.")
            if found:
                return Column(self.at(found[-1]), labels[found[-1]][1])
        return None

    def need(self, *wanted: str, names: list[str] | None = None) -> Column:
        if (column := self.find(*wanted, names=names)) is None:
            have = ", ".join(names or self.names) or "no row of names"
            raise InputError(f"{self.path} needs a column named {wanted[0]}. It has {have}.")
        return column


def parse_label(label: str) -> tuple[str, str | None]:
    """The bare name and the unit of a heading such as "Velocity u [m/s]"."""
    name, unit = _LABEL.fullmatch(label.strip()).groups()  # pyright: ignore[reportOptionalMemberAccess]
    unit = None if unit in (None, "", "-") else units.spelled(unit)
    return re.sub(r"[\s_.-]", "", name).lower(), unit


def text_of(path: Path, size: int = -1) -> str:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")
    if size < 0 and path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 30} GB. Split it, or convert it to NetCDF.")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(size)


def read_table(path: Path) -> Table:
    text = text_of(path)
    lines = text.split("\n", _HEADER_LINES)[:_HEADER_LINES]
    start, separator = _first_row(lines, path)
    body = text[sum(len(line) + 1 for line in lines[:start]) :].rstrip(" \n")
    sample = body[:20_000]
    comma = re.search(r'"[-+]?\d*,\d' if separator == "," else r"\d,\d", sample)
    try:
        cells = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if separator == " " else separator,
            decimal="," if comma else ".",
            header=None,
            comment="#",
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(
            f"{path} has rows of different lengths below line {start + 1}. Keep one table."
        ) from error
    last = body[body.rfind("\n") + 1 :]
    if (
        any(_fields(last, separator))
        and last[0] != "#"
        and _count(last, separator) < len(_fields(lines[start], separator))
    ):
        raise InputError(f"{path} is cut off, or ends in a note: its last line is {last[:40]!r}.")
    empty = cells.isna().to_numpy()
    filled = np.flatnonzero(~empty.all(0))
    named = max(
        (len(_fields(line, separator)) for line in lines[max(start - 1, 0) : start]), default=0
    )
    width = max(
        filled[-1] + 1, len(_fields(lines[start], separator)), named * (named <= len(empty.T))
    )
    preamble = [
        line.replace("\xa0", " ").strip() for line in lines[:start] if line.strip(' \t,;|"')
    ]
    return Table(path, preamble, cells.iloc[~empty.all(1), :width])


def _count(line: str, separator: str) -> int:
    return len(line.split()) if separator == " " else line.count(separator) + 1


def _fields(line: str, separator: str) -> list[str]:
    """The cells of a line, without the empty ones at its end."""
    if separator == " ":
        line = " ".join(line.split())
    rows = csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(rows, [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _first_row(lines: list[str], path: Path) -> tuple[int, str]:
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            cells = [cell for cell in _fields(line, separator) if cell]
            numbers = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
            # A title can hold numbers too, but seldom starts with one, or holds little else.
            if (
                sum(numbers) >= 2
                and (numbers[0] or sum(numbers) >= 0.7 * len(cells))
                and line[0] != "#"
            ):
                # A first row with a spoilt cell is still a row, and must be reported as one.
                above = _fields(lines[index - 1], separator) if index else []
                spoilt = sum(not _NUMBER.fullmatch(cell) for cell in above) == 1
                return index - (
                    spoilt and len(above) == len(_fields(line, separator)) and above[0][:1] != "#"
                ), separator
    raise InputError(
        f"{path} is empty, or holds no table of numbers in a known format. "
        "Export it again as UTF-8 text; docs/formats.md lists the formats."
    )
