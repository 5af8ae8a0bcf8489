"""The files that a run reads, so that none is replaced and a change to one is noticed."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import xarray as xr

from grainflow.errors import InputError
from grainflow.io.formats.openfoam import fractions_beside
from grainflow.io.listing import pictures_in
from grainflow.io.reading import series_in
from grainflow.store.case import OF_RESULTS, PATHS
from grainflow.store.manifest import MANIFEST


def inputs_of(options: Mapping[str, Any]) -> list[Path]:
    """What cannot be listed is left out: reading it will say why."""
    found = {path: None for run in options.get("run", ()) for path in inputs_of(run)}
    for key in (key for key in PATHS if key != "out" and key in options):
        for source in options[key] if isinstance(options[key], list | tuple) else [options[key]]:
            path = source.encoding.get("source") if isinstance(source, xr.Dataset) else source
            if isinstance(path, str | PathLike):
                found |= dict.fromkeys(one.absolute() for one in _files(key, Path(path)))
    return list(found)


def _files(key: str, source: Path) -> list[Path]:
    if key in OF_RESULTS and source.is_dir():
        return [p for p in source.glob("[!.]*") if p.is_file() and p.name != MANIFEST]
    try:
        if key == "mask":
            files = pictures_in(source)
        else:
            files = series_in(source)[0]
            files += [fraction for file in files for fraction in fractions_beside(file)]
    except InputError:
        files = []
    return [path for path in (source, *(file.on_disk for file in files)) if path.is_file()]
