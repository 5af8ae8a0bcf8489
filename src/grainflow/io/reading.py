"""`read`: from a file, a folder, an archive or a pattern to one Dataset, in the files' units."""

import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from os import PathLike

import xarray as xr

from grainflow.data.conditions import Conditions
from grainflow.data.layout import with_notes
from grainflow.errors import InputError, NoData
from grainflow.io.concatenation import concatenate
from grainflow.io.description import Description
from grainflow.io.file import File
from grainflow.io.formats import profile, reader_of
from grainflow.io.frame import TRACKED, Contents, Evidence, Frame, Reader, Snapshot
from grainflow.io.listing import IMAGES, NOT_FRAMES, STACKS, VIDEOS, files_in, film_among
from grainflow.io.numbering import pattern_of
from grainflow.io.questions import attributes_of, refuse_open_questions
from grainflow.io.revision import filmed_with
from grainflow.io.series import Series
from grainflow.io.snapshots import particles_of
from grainflow.progress import Watcher

_OBSERVED, _TRUTH = "observed.nc", "truth.nc"
_FILM, _FEW = TRACKED | {"format": "film", "y_axis": "down"}, 2
_READ_AHEAD, _THREADS, _MOST_SERIES, _MOST_NOTES = 32, 4, 50, 6


def read(source: str | PathLike[str], watch: Watcher | None = None) -> xr.Dataset:
    """Read velocities. Invalid vectors are NaN; units and times stay as the files give them.

    A film is measured, in pixels and frames, and `watch` is called with the progress of that.
    """
    return read_as(source, Conditions(), watch)


def read_as(
    source: str | PathLike[str], given: Conditions, watch: Watcher | None, complete: bool = False
) -> xr.Dataset:
    """What is `given` guides how a film is measured. If it must be `complete`, it is so first."""
    files, notes = series_in(source)
    if files[0].suffix in IMAGES | VIDEOS:
        return _read_film(files, str(source), given, watch, complete)
    reader = reader_of(replace(files[0]))
    series, snapshots, datasets, program = Series(files, reader.simulated), [], [], None
    for file, contents in _contents(files, reader):
        notes += contents.notes
        program = program or contents.program
        series.add(file, [part for part in contents.parts if isinstance(part, Frame)])
        snapshots += [(file, part) for part in contents.parts if isinstance(part, Snapshot)]
        datasets += [(file, part) for part in contents.parts if isinstance(part, xr.Dataset)]
    if datasets:
        flow = concatenate(dict(datasets))
    elif snapshots:
        flow = particles_of(snapshots, files, str(source))
    elif series:
        flow = series.dataset()
    else:
        raise InputError(" ".join([f"{source} holds no frame of a flow.", *notes[:1]]))
    notes = list(dict.fromkeys(notes))
    if (more := len(notes) - _MOST_NOTES) > 0:
        notes[_MOST_NOTES:] = [f"There are {more} more such remarks, on other files."]
    flow = with_notes(flow, notes)
    flow.attrs |= {"format": program or reader.name} | (
        {"simulated": 1} if reader.simulated else {}
    )
    flow.encoding["source"] = str(source)
    return flow


def _read_film(
    files: list[File], name: str, given: Conditions, watch: Watcher | None, complete: bool
) -> xr.Dataset:
    from grainflow.io.film.measurement import measure_film
    from grainflow.io.film.pictures import pictures_of
    from grainflow.io.film.request import refuse_settings_of_vectors

    blank = xr.Dataset(coords={"t": [0, 1]}, attrs=_FILM | {"window_steps": 0})
    blank.encoding["source"] = name
    description = Description(blank, given)
    refuse_settings_of_vectors(description, name)
    film = pictures_of(files, name)
    if complete:
        refuse_open_questions(description)
        attributes_of(description)  # a wrong one should not wait for the film either
    flow = measure_film(film, description, watch)
    flow.attrs |= _FILM | {"prepared_with": json.dumps(filmed_with(given))}
    flow.encoding["source"] = name
    return flow


def series_in(source: str | PathLike[str]) -> tuple[list[File], list[str]]:
    """The files of the one run at `source`, and a note on data that lie beside them."""
    files = files_in(source)
    if len(files) == 1:
        return files, []
    series: dict[str, list[File]] = {}
    for file in files:
        if file.suffix not in NOT_FRAMES and file.name != _TRUTH:
            series.setdefault(pattern_of(file.name), []).append(file)
    filmed = any(file.suffix in IMAGES | VIDEOS for file in files)
    if len(series) == 1 and not filmed:
        return next(iter(series.values())), []
    counted = [one for one in series.values() if one[1:] or re.search(r"\d", one[0].name)]
    single = [one for one in series.values() if one not in counted]
    found = _with_velocities(counted, source)
    if observed := series.get(_OBSERVED):
        if not found:
            others = (f for f in files if f.suffix not in NOT_FRAMES - {".zip"} - VIDEOS)
            beside = [
                f.name for f in others if f.name not in (_OBSERVED, _TRUTH) and _is_claimed(f)
            ]
            return observed, [f"Read {_OBSERVED}, and not {name} beside it." for name in beside]
        found.insert(0, observed)
    if found:  # field.csv may be the first frame of field1.csv and field2.csv
        stem = re.sub(r"[\W_]*\d+\W*(?=\.[^.]*$)", "", found[0][0].name)
        single = [one for one in single if one[0].name == stem]
    found += _with_velocities(single, source)
    if len(found) > 1:
        raise InputError(
            f"{found[0][0]} and {found[1][0].name} both hold velocities, and are not one series. "
            "Name one file, select frames with a pattern such as 'run/*.txt', or move one away."
        )
    if (
        not found
        and filmed
        and (
            (film := film_among(files, source))[_FEW:]
            or not series
            or film[0].suffix in VIDEOS | STACKS
        )
    ):
        return film, []
    if not found and (layers := [f for one in series.values() for f in one if _is_layer(f)]):
        return layers, []
    if not found and not series:
        raise InputError(f"Found no velocities at {source}. docs/formats.md lists the formats.")
    return found[0] if found else max(series.values(), key=len), []  # reading it tells why not


def _is_layer(file: File) -> bool:
    try:
        return reader_of(replace(file)) is profile.READER
    except InputError:
        return False


def _is_claimed(file: File) -> bool:
    try:
        return (
            file.suffix in {".zip", *VIDEOS} or reader_of(replace(file)).evidence < Evidence.LAYOUT
        )
    except InputError:
        return False


def _with_velocities(series: list[list[File]], source: object) -> list[list[File]]:
    """Programs write meshes, boxes, logs and other fields beside the velocities."""
    if len(series) > _MOST_SERIES:
        raise InputError(f"{source} holds many kinds of file. Give a pattern such as 'run/*.txt'.")

    def has_velocities(file: File) -> bool:
        try:
            parts = reader_of(file).read(file).parts
        except NoData:
            return False
        except InputError:
            return True
        moving = (not isinstance(part, Snapshot) or "vx" in part.columns for part in parts)
        return any(moving) and not _is_layer(file)  # a profile beside fields was made from them

    return [one for one in series if any(has_velocities(replace(one[i])) for i in (0, -1))]


def _contents(files: list[File], reader: Reader) -> Iterator[tuple[File, Contents]]:
    def read_one(listed: File) -> Contents:
        file = replace(listed)  # so that its text is not kept
        if (other := reader_of(file)) is not reader:
            raise InputError(
                f"{file} looks like {other.name} and {files[0].name} like {reader.name}. "
                "Move one away, or select files with a pattern such as 'run/*.txt'."
            )
        return reader.read(file)

    with ThreadPoolExecutor(_THREADS) as pool:
        for start in range(0, len(files), _READ_AHEAD):
            chunk = files[start : start + _READ_AHEAD]
            yield from zip(chunk, pool.map(read_one, chunk), strict=True)
