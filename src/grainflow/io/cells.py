"""From text to rows of numbers, however it was saved, and only if it is whole."""

import csv
import io
import re
from collections.abc import Sequence
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from grainflow.errors import InputError, NoData

SEPARATORS = ("\t", ";", " ", ",", "|")
NO_VALUE = re.compile(
    r"#(div/0!|n/?[avd]|[^\W\d]+[!?])|-?nan(\(ind\))?|-?1\.#(qnan|ind)\d*|n/?a|null|none", re.I
)
"""A spreadsheet's errors in any language, and how programs spell a missing number."""

_NUMBER = re.compile(r"[-+−]?((\d+([.,]\d+|\.)?|[.,]\d+)(e[-+−]?\d+)?|inf)", re.IGNORECASE)
_COMMENT = re.compile(rf'(?:^"?|(?<=[ \t]))(?!{NO_VALUE.pattern})#.*', re.I | re.MULTILINE)
_SUMMARY = re.compile(r"total|summ?e?|mean|average|median|mittel\w*|std\w*", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_HEADER_LINES, _LONGEST_LINE = 200, 10_000
_ENOUGH_ROWS = 8
"""To know how long a column's numbers are."""


class Cells(NamedTuple):
    preamble: list[str]
    """The lines above the numbers."""

    rows: pd.DataFrame
    """Indexed by their line in the file."""

    notes: list[str]


def cells_of(text: str, source: str) -> Cells:
    lines = text.split("\n", _HEADER_LINES)[:_HEADER_LINES]
    start, separator = _first_row(lines, source)
    body = text[sum(len(line) + 1 for line in lines[:start]) :]
    body = _COMMENT.sub("", body) if "#" in body else body
    body = body.replace("−", "-") if not body.isascii() else body
    comma = re.search(r'"[-+]?\d*,\d' if separator == "," else r",(?<=\d,)\d", body)
    try:
        rows = pd.read_csv(
            io.BytesIO(body.encode()),
            sep=r"\s+" if separator == " " else separator,
            decimal="," if comma else ".",
            header=None,
            names=range(_widest(lines[start:], separator)),
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        raise InputError(
            f"{source} has rows of different lengths below line {start + 1}. Keep one table."
        ) from error
    empty = rows.isna().to_numpy()
    blank, first = empty.all(1), len(fields_of(lines[start], separator))
    named = len(fields_of(lines[start - 1], separator)) if start else 0
    filled = max(np.flatnonzero(~empty.all(0)), default=0) + 1
    width = max(filled, first, named * (named <= len(empty.T)))
    if 1 < named < width and not any(map(_has_numbers, (rows[c] for c in rows.columns[named:]))):
        first = width = named  # remarks beside the table
    rows.index += start + 1
    notes = []
    ragged = np.flatnonzero(empty[:, first - 1] & ~blank)
    if len(ragged) or comma or not body.endswith("\n"):
        below = body.split("\n")
        _check_lengths(below, ragged, separator, first, start, source)
        if comma:
            _check_decimal_marks(below, separator, start, source)
        if below[-1].strip() and not below[-1][-1].isspace():
            ends = (fields_of(line, separator)[width - 1 : width] for line in below[-200:-1])
            last = (fields_of(below[-1], separator)[width - 1 :] or [""])[0]
            notes = check_last_number([end[0] for end in ends if end], last, source)
    preamble = [
        line.replace("\xa0", " ").strip(" ") for line in lines[:start] if line.strip(' \t,;|"')
    ]
    rows = rows.iloc[~blank, :width]
    if len(rows) > 1 and _SUMMARY.fullmatch(label := str(rows.iat[-1, 0]).strip(" :")):
        raise InputError(f"{source} ends in the row {label!r}, which is no datum. Remove it.")
    return Cells(preamble, rows, notes)


def _widest(lines: list[str], separator: str) -> int:
    """A remark may stand beside any of the first rows. Spaces cannot set one apart."""
    lines = [_COMMENT.sub("", line) if "#" in line else line for line in lines]
    if separator == " ":
        return len(lines[0].split())
    return max(map(len, csv.reader((line[:_LONGEST_LINE] for line in lines), delimiter=separator)))


def _has_numbers(column: Any) -> bool:
    return any(_NUMBER.fullmatch(str(cell).strip()) for cell in column.dropna().unique())


def fields_of(line: str, separator: str) -> list[str]:
    """The cells of a line, without the empty ones at its end."""
    if separator == " ":
        line = " ".join(line.split())
    rows = csv.reader([line[:_LONGEST_LINE]], delimiter=separator, skipinitialspace=True)
    cells = [cell.strip() for cell in next(rows, [])]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def check_last_number(above: Sequence[str], last: str, source: str) -> list[str]:
    """For a file that ends without a line end: is its `last` number as long as those `above`?

    Refuses one that is surely cut, and returns a note on one that may be.
    """
    others = [cell for cell in above if _NUMBER.fullmatch(cell)]
    if len(others) < _ENOUGH_ROWS or NO_VALUE.fullmatch(last) or last in others:
        return []
    decimals = {len(re.sub(r"^[-+]?\d*", "", cell)) for cell in others}
    lengths = [len(cell.lstrip("+-")) for cell in others if cell.strip("+-0.,")] or [0]
    length = len(last.lstrip("+-"))
    exponents = all("e" in cell.lower() for cell in others if cell.strip("+-0.,"))
    # People leave out a last zero, and write 0 among long numbers.
    if len(decimals) == 1:  # a fixed format
        lacking = decimals.pop() - len(re.sub(r"^[-+]?\d*", "", last))
        cut = lacking > (0 if exponents else 1)
    else:
        cut = length < min(lengths) - 2 or (exponents and "e" not in last.lower())
    if (cut and last not in ("0", "")) or (not last and len(others) == len(above)):
        raise InputError(
            f"{source} is cut off inside its last number, {last!r}. Copy it again, or add a line "
            "end if that number is whole."
        )
    if length < median(lengths) or ("e" in last.lower() and not re.search(r"\d\d$", last)):
        return [f"{source} may be cut off: it ends in the short number {last}, with no line end."]
    return []


def _check_lengths(
    lines: list[str], ragged: np.ndarray, separator: str, width: int, start: int, source: str
) -> None:
    """Spaces cannot show which cell of a short row is missing."""
    last = max(index for index in range(len(lines))[-_HEADER_LINES:] if lines[index] or not index)
    for index in ragged if separator == " " else ragged[ragged == last]:
        line = lines[index]
        count = len(line.split()) if separator == " " else line.count(separator) + 1
        if count < width:
            raise InputError(
                f"{source} is cut off, or has a note or a short row in line {start + index + 1}: "
                f"{line[:40]!r}. Mend or remove that line."
            )


def _check_decimal_marks(lines: list[str], separator: str, start: int, source: str) -> None:
    text = "\n".join(lines)
    cell = r'"([-+]?[\d.]*,\d[\d.,]*)"' if separator == "," else r"[-+]?[\d.]*\d,\d[\d.,]*"
    dotted = r'(?<![^\s;|,"])[-+]?[\d,]*\.\d+(?:,\d+|e[-+]?\d+)?(?![^\s;|,"])'
    if point := re.search(dotted, text, re.IGNORECASE):
        line, comma = start + 1 + text.count("\n", 0, point.start()), re.search(cell, text)
        raise InputError(
            f"{source} has two decimal marks: {point[0]} in line {line}, and "
            f"{comma[0] if comma else 'a comma'}. Use one, and no mark for thousands."
        )
    commas = re.finditer(cell, text)
    if all(_THOUSANDS.fullmatch(found[0].strip('"')) for found in commas):
        raise InputError(
            f"The commas in {source} may mark thousands or decimals, since three digits follow "
            "each. Save it with decimal points, and no mark for thousands."
        )


def _numbers_in(line: str, separator: str) -> list[bool]:
    cells = fields_of(line, separator)
    return [bool(_NUMBER.fullmatch(cell) or NO_VALUE.fullmatch(cell)) for cell in cells if cell]


def _first_row(lines: list[str], source: str) -> tuple[int, str]:
    lines = [_COMMENT.sub("", line) if "#" in line else line for line in lines]
    filled = [(index, line) for index, line in enumerate(lines) if line.strip(' \t,;|"')]
    for place, (index, line) in enumerate(filled):
        for separator in SEPARATORS:
            numbers = _numbers_in(line, separator)
            if sum(numbers) < 2:
                continue
            # A title can hold numbers too, but no row like it follows.
            after = [_numbers_in(other, separator) for _, other in filled[place + 1 : place + 2]]
            mostly = numbers[0] or sum(numbers) >= 0.7 * len(numbers)
            if (mostly and all(map(any, after))) or (after == [numbers] and separator != " "):
                for above, text in reversed(filled[:place]):
                    if not _is_spoilt_row(text, line, separator):
                        break
                    index = above
                return index, separator
    raise NoData(
        f"{source} is empty, or holds no table of numbers in a known format. "
        "Units belong in the headings, not the cells. docs/formats.md lists the formats."
    )


def _is_spoilt_row(line: str, row: str, separator: str) -> bool:
    """A first row with a missing or spoilt cell is still a row, and must be reported as one."""
    numbers, width = _numbers_in(line, separator), len(fields_of(row, separator))
    if all(numbers):
        return separator != " " and line.count(separator) == row.count(separator)
    return len(numbers) == width and numbers.count(False) == 1
