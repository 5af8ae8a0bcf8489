"""One module for each format. Any that defines `READER` is found, with no list to extend."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from grainflow.errors import NoData
from grainflow.io.file import File
from grainflow.io.frame import Reader


@cache
def readers() -> list[Reader]:
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    found = [module.READER for module in modules if hasattr(module, "READER")]
    return sorted(found, key=lambda reader: reader.evidence)


def reader_of(file: File) -> Reader:
    for reader in readers():
        if reader.claims(file):
            return reader
    raise NoData(
        f"{file} has the columns {', '.join(file.table.names)}, which are no known format. "
        "Name the positions x and y, and the velocities u and v; docs/formats.md lists others."
    )
