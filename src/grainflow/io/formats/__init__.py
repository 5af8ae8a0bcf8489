"""One module for each format. Any that defines `READER` is found, with no list to extend."""

from functools import cache

from grainflow.discovery import find_in
from grainflow.errors import NoData
from grainflow.io.file import File
from grainflow.io.frame import Reader


@cache
def readers() -> list[Reader]:
    return sorted(find_in(__name__, "READER"), key=lambda reader: reader.evidence)


def reader_of(file: File) -> Reader:
    for reader in readers():
        if reader.claims(file):
            return reader
    raise NoData(
        f"{file} has the columns {', '.join(file.table.names)}, which are no known format. "
        "Name the positions x and y, and the velocities u and v; docs/formats.md lists others."
    )
