"""An input file, whether it lies on disk, in a zip archive or under gzip."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from grainflow.errors import InputError, NoData
from grainflow.files import decode
from grainflow.io.table import Table

MAX_BYTES = 2**31
_HEAD = 8192
_WORKBOOKS, _OTHER_WORKBOOKS = (".xlsx", ".xlsm"), (".xls", ".xlsb", ".ods", ".numbers")


@dataclass(frozen=True)
class File:
    path: Any
    """A `Path`, or a `zipfile.Path`."""

    time: float | None = None
    """Where a collection states it."""

    def __str__(self) -> str:
        return str(self.path)

    @property
    def gzipped(self) -> bool:
        return self.path.name.lower().endswith(".gz")

    @property
    def name(self) -> str:
        return self.path.name[:-3] if self.gzipped else self.path.name

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def on_disk(self) -> Path:
        """The file itself, or its archive."""
        return self.path if isinstance(self.path, Path) else Path(self.path.root.filename)

    @property
    def plain(self) -> bool:
        return isinstance(self.path, Path) and not self.gzipped

    @contextmanager
    def open_stream(self) -> Iterator[Any]:
        if not self.path.is_file():
            raise InputError(f"{self} is not a file. Check the path.")
        try:
            with self.path.open("rb") as stream:
                yield gzip.open(stream) if self.gzipped else stream  # noqa: SIM115
        except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(f"{self} is cut off or damaged. Copy it again.") from error
        except (NotImplementedError, RuntimeError) as error:
            raise InputError(f"{self} cannot be unpacked: {error}. Unpack it first.") from error

    def data(self) -> bytes:
        too_large = InputError(f"{self} is over {MAX_BYTES >> 30} GB. Split it, or thin it out.")
        with self.open_stream() as stream:
            if self.plain and self.path.stat().st_size > MAX_BYTES:
                raise too_large
            whole = io.BytesIO()
            while part := stream.read(2**24):
                if whole.write(part) and whole.tell() > MAX_BYTES:
                    raise too_large
        return whole.getvalue()

    @cached_property
    def start(self) -> bytes:
        with self.open_stream() as stream:
            return stream.read(_HEAD)

    @cached_property
    def head(self) -> str:
        """The start of the text, in lower case."""
        return (self.text[:_HEAD] if self.suffix in _WORKBOOKS else decode(self.start)).lower()

    @cached_property
    def text(self) -> str:
        if self.suffix in _OTHER_WORKBOOKS:
            raise InputError(f"{self} is a kind of workbook that is not read. Save it as .xlsx.")
        if self.suffix in _WORKBOOKS:
            return _sheet_of(self)
        if "\0" in self.head:
            raise NoData(
                f"{self} is in none of the formats of docs/formats.md. Save text as UTF-8."
            )
        return decode(self.data())

    @cached_property
    def table(self) -> Table:
        return Table(self.text, str(self))


def _sheet_of(file: File) -> str:
    """The one sheet that holds numbers, as text with tabs."""
    from openpyxl import load_workbook

    data, sheets = file.data(), {}
    try:
        for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # pyright: ignore[reportAttributeAccessIssue]
            sheets[sheet.title] = list(sheet.iter_rows(values_only=True))
    except Exception as error:  # openpyxl raises many kinds for a damaged workbook
        raise InputError(f"{file} is cut off or not a workbook. Save it again.") from error
    filled = {
        title: rows
        for title, rows in sheets.items()
        if sum(sum(isinstance(cell, int | float) for cell in row) > 1 for row in rows) > 1
    } or dict(list(sheets.items())[:1])
    if len(filled) > 1:
        raise InputError(f"{file} has numbers on the sheets {', '.join(filled)}. Keep one.")
    rows = next(iter(filled.values()), [])
    width = max(map(len, rows), default=0)
    cells = (["" if c is None else " ".join(str(c).split()) for c in row] for row in rows)
    return "".join("\t".join(row + [""] * (width - len(row))) + "\n" for row in cells)
