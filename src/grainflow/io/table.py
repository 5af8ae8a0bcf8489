"""Tables of numbers, whose columns are found by name."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from grainflow import units
from grainflow.errors import InputError, NoData
from grainflow.io.cells import NO_VALUE, SEPARATORS, cells_of, fields_of

_LABEL = re.compile(r"(.*?)\s*(?:[(\[]([^)\]]*)[)\]]\s*)*")
_SPACED_NAMES = (
    re.compile(r'[^\s"]+(?:\s+[(\[][^)\]]*[)\]])*'),  # words, each with any unit after it
    re.compile(r"[^\s\[][^\[]*\[[^\]]*\]"),  # phrases that all end in a unit
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|[-1%]?|1/s|min|frames?|deg|k?g|"
    r"([mckµμu]?(m|s|Pa)|in|px|pixels?)( ?/ ?\w+|[ .·]s\^?-1)?",
    re.IGNORECASE,
)
_TIME_LIKE = re.compile(
    r"^t[\W_]|time|step|frame|date|clock|zeit|temps|tiempo|^sec(ond)?s?$|^m?s$", re.I
)
_FLAG_LIKE = re.compile(
    r"flag|mask|valid|status|outlier|reject|accept|interp|fill|replac|good|bad|chc|^ok"
    r"|^typ|^qc$|^code$|^state$",
    re.I,
)
_TRUTH = {"true": "1", "false": "0", "yes": "1", "no": "0", "wahr": "1", "falsch": "0"}
_NAME_LIKE = re.compile(
    r"\b([xyzuvi]|mu|μ|col(umn)?s?)\b|\S\s*[\t;,|]\s*\S.*[\t;,|]", re.IGNORECASE
)
_LINES_NAMED = 5


class Column(NamedTuple):
    values: np.ndarray
    unit: str | None

    def to(self, target: str, label: str) -> np.ndarray:
        """In `target` units. A column that names no unit is taken to be in them."""
        return self.values * units.factor(self.unit or target, target, label)


class Table:
    """Remembers which columns were asked for, so that the others can be accounted for."""

    def __init__(self, text: str, source: str) -> None:
        self.source = source
        self.preamble, self._rows, self.notes = cells_of(text, source)
        self.names = self._headings()
        """Empty if the columns have none. A reader that knows better may set them."""

        self._asked_for: set[int] = set()

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def width(self) -> int:
        return self._rows.shape[1]

    @property
    def bare_names(self) -> list[str]:
        return [parse_label(name)[0] for name in self.names]

    def _headings(self) -> list[str]:
        """With the units from any row of them beneath."""
        rows = [names for line in self.preamble[-3:] if (names := self._split(line))]
        if len(rows) > 1 and all(map(_UNIT.fullmatch, rows[-1])):
            pairs = zip(rows[-2], (unit.strip("[]()-") for unit in rows[-1]), strict=True)
            return [f"{name} [{unit}]" if unit else name for name, unit in pairs]
        return rows[-1] if rows else []

    def _split(self, line: str) -> list[str]:
        line = line.lstrip("#% ")
        splits = [fields_of(line, separator) for separator in SEPARATORS if separator != " "]
        splits += [fields_of(line.strip(), "\t")]
        splits += [[*names, ""] for names in splits if names[1:] and line.endswith(SEPARATORS)]
        splits += [pattern.findall(line) for pattern in _SPACED_NAMES]
        fitting = (names for names in splits if len(names) == self.width)
        return next((names for names in fitting if any(names)), self._with_short_units(line))

    def _with_short_units(self, line: str) -> list[str]:
        """A row of units ends early where the last columns have none."""
        for separator in SEPARATORS:
            cells = fields_of(line, separator)
            if line.count(separator) == self.width - 1 and all(map(_UNIT.fullmatch, cells)):
                return cells + [""] * (self.width - len(cells))
        return []

    def at(self, index: int) -> np.ndarray:
        if index >= self.width:
            raise NoData(f"{self.source} has {self.width} columns, and needs {index + 1}.")
        self._asked_for.add(index)
        raw = self._rows.iloc[:, index]
        if raw.dtype.kind in "fiub":
            return raw.to_numpy(float)
        text = raw.fillna("").astype(str).str.strip()
        plain = text.str.lower().replace(_TRUTH).str.replace(",", ".")
        numbers = pd.Series(pd.to_numeric(plain, errors="coerce"))
        for line, cell in text[numbers.isna()].items():
            if cell and not NO_VALUE.fullmatch(cell):
                raise InputError(
                    f"{self.source} has {cell!r} in line {line}, column {index + 1}. "
                    "Replace it with a plain number."
                )
        return numbers.to_numpy(float)

    def is_text(self, index: int) -> bool:
        column = self._rows.iloc[:, index]
        return (
            column.dtype.kind not in "fiub" and not column.astype(str).str.contains(r"^\W*\d").any()
        )

    def find(self, *wanted: str) -> Column | None:
        """The first of the `wanted` columns that exists, whatever its case or unit."""
        labels = list(map(parse_label, self.names))
        for name in wanted:
            found = [i for i, label in enumerate(labels) if label[0] == parse_label(name)[0]]
            columns = [Column(self.at(index), labels[index][1]) for index in found]
            for column in columns[:-1]:
                alike = np.array_equal(column.values, columns[-1].values, equal_nan=True)
                if column.unit == columns[-1].unit and not alike:
                    raise InputError(f"{self.source} has two columns named {name}. Remove one.")
            if columns:
                return columns[-1]
        return None

    def need(self, *wanted: str) -> Column:
        if (column := self.find(*wanted)) is None:
            have = ", ".join(self.names) or "no row of names"
            raise NoData(f"{self.source} needs a column named {wanted[0]}. It has {have}.")
        return column

    def refuse_heading(self, remedy: str) -> None:
        """Before columns are taken by their position: nothing above them may be their names."""
        words = len(re.findall(r"[^\s,;|#%]+", "".join(self.preamble[-1:])))
        named = [line for line in self.preamble if _NAME_LIKE.search(line)]
        if self.names or named or words >= max(self.width - 1, 1):
            heading = ", ".join(self.names) or (named or self.preamble[-1:])[0]
            raise NoData(f"{self.source} has the heading {heading[:120]!r}, unknown here. {remedy}")

    def drop_flagged(self) -> None:
        """The rows that a column valid or invalid calls bad."""
        for name, good in ("valid", 1), ("invalid", 0):
            if (flag := self.find(name)) and (bad := flag.values != good).any():
                self.notes.append(f"Dropped {bad.sum()} rows of {self.source} that it flags.")
                self._rows = self._rows.iloc[~bad]

    def refuse_unread(self, times: bool = True, vectors: bool = False) -> None:
        """Once all is read: no other column may be a flag or, with `times`, the time.

        Beside `vectors`, a column of yes and no is a flag whatever its name.
        """
        for index, (name, unit) in enumerate(map(parse_label, self.names)):
            if index in self._asked_for:
                continue
            heading, column = self.names[index], self._rows.iloc[:, index]
            clock = unit in ("s", "ms", "min") or _TIME_LIKE.search(heading.split("[")[0])
            if times and name not in ("t", "dt", "deltat") and clock and not (unit and "/" in unit):
                raise InputError(
                    f"{self.source} has the column {heading!r}, which may be the time. Name it "
                    "t, with a unit such as t [ms], or name it frame; or remove it."
                )
            distinct = np.asarray(column.dropna().unique())
            if (len(distinct) > 1 and is_flag_name(name)) or (vectors and is_flag(distinct)):
                raise unknown_flag(self.source, heading)

    def ignore(self, *names: str) -> None:
        bare = {parse_label(name)[0] for name in names}
        self._asked_for |= {index for index, name in enumerate(self.bare_names) if name in bare}

    def complete(self, columns: Iterable[np.ndarray]) -> np.ndarray:
        """Which rows have a number in each of the `columns`. The others go in the notes."""
        whole = np.asarray(~np.isnan(np.array(list(columns))).any(0))
        if lines := self._rows.index[~whole].tolist():
            named = ", ".join(map(str, lines[:_LINES_NAMED])) + ", ..." * (
                len(lines) > _LINES_NAMED
            )
            cells = self._rows.loc[lines[0]].astype(str)
            errors = "".join(f" ({cell})" for cell in cells if str(cell).startswith("#"))
            self.notes.append(
                f"Dropped {len(lines)} of {len(self)} rows of {self.source} for a missing number: "
                f"line {named}{errors}."
            )
        return whole


@lru_cache(1024)
def parse_label(label: str) -> tuple[str, str | None]:
    """The bare name and the unit of a heading such as "Velocity u [m/s]"."""
    name, unit = _LABEL.fullmatch(label.strip()).groups()  # pyright: ignore[reportOptionalMemberAccess]
    unit = None if unit in (None, "", "-") else units.spelled(unit.strip())
    return re.sub(r"[\s_.-]", "", name).lower(), unit


def is_flag_name(name: str) -> bool:
    return bool(_FLAG_LIKE.search(name))


def is_flag(distinct: Sequence | np.ndarray) -> bool:
    """Whether a column with these distinct values can only be saying yes or no."""
    words = {str(value).lower().removesuffix(".0") for value in distinct[:4]}
    return len(words) > 1 and words <= {"-1", "0", "1", *_TRUTH}


def unknown_flag(source: str, name: str) -> InputError:
    return InputError(
        f"{source} has {name!r}, which may flag bad values in a way unknown here. Name it valid "
        "if 1 is good and 0 is bad, or invalid if only 0 is good; or remove it."
    )
