"""Which files a path, a pattern, an archive or a collection holds."""

import glob
import json
import re
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.numbering import pattern_of
from grainflow.store.checkpoint import is_checkpoint
from grainflow.store.manifest import MANIFEST, read_manifest

STACKS = {".tif", ".tiff"}
IMAGES = {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm"} | STACKS
VIDEOS = {".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mts", ".wmv", ".cine"}
_OTHER_KINDS = (
    "json toml md log ini db zip pdf html set m py gif svg stl lmp fstat ene restart xballs cih "
    "cihx chd"
)
NOT_FRAMES = {f".{suffix}" for suffix in _OTHER_KINDS.split()} | IMAGES | VIDEOS
_REMARKS = re.compile(r"readme|licen[cs]e|notes|log", re.IGNORECASE)
_STRAY = 2
"""Images of one name. So few are no film: a mask, a ruler or a preview."""

_COLLECTIONS = (".pvd", ".series", ".vtm")


def files_in(source: str | PathLike[str]) -> list[File]:
    """Without hidden files, and without those of a result that was written beside the data."""
    path = Path(source)
    if path.is_file():
        return _unpack(File(path))
    if path.is_dir():
        files = _in_folder(path)
    else:
        # Only what does not exist is a pattern, so a folder may have brackets in its name.
        root = next((parent for parent in path.parents if parent.is_dir()), Path())
        matches = glob.glob(str(path.relative_to(root)), root_dir=root)  # noqa: PTH207
        matched = [root / match for match in matches if (root / match).is_file()]
        files = [
            member
            for file in _not_results(matched) or map(File, matched)
            for member in _unpack(file)
        ]
    if not files:
        raise InputError(
            f"Found no data at {source}. Give a file, a folder of frames or a pattern."
        )
    return sorted(files, key=lambda file: natural(str(file)))


def pictures_in(source: str | PathLike[str]) -> list[File]:
    if not (found := film_among(files_in(source), source)):
        raise InputError(f"Found no images or video at {source}. Check the path.")
    return found


def film_among(files: list[File], source: object) -> list[File]:
    """One video, or the images whose names differ in a number alone. Stray images are left."""
    series: dict[str, list[File]] = {}
    for file in files:
        if file.suffix in IMAGES | VIDEOS:
            name = file.name if file.suffix in VIDEOS else pattern_of(file.name)
            series.setdefault(name, []).append(file)
    films = [one for one in series.values() if one[_STRAY:] or one[0].suffix in VIDEOS]
    films = films or list(series.values())
    if films[1:]:
        raise InputError(
            f"{source} holds {films[0][0].name} and {films[1][0].name}, which are not one film. "
            "Name one file, or select images with a pattern such as 'run/*.png'."
        )
    return films[0] if films else []


def natural(name: str) -> list[Any]:
    """Sorts 2 before 10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", name))]


def time_of_folder(folder: Any) -> float | None:
    """OpenFOAM names a folder after its time."""
    return float(folder.name) if re.fullmatch(r"\d+(\.\d+)?(e[-+]?\d+)?", folder.name) else None


def _in_folder(folder: Any) -> list[File]:
    entries = [e for e in folder.iterdir() if not e.name.startswith((".", "~$", "__MACOSX"))]
    files = _not_results([entry for entry in entries if entry.is_file()])
    for kinds in (".pvd", ".series"), (".vtm",):
        members = [member for file in files if file.suffix in kinds for member in _members(file)]
        if any(member.path.is_file() for member in members):  # foamToVTK -legacy lists wrong names
            return members
    files = [file for file in files if file.suffix not in _COLLECTIONS]
    if files and all(file.suffix == ".zip" for file in files):
        return [member for file in files for member in _unpack(file)]
    inner = [entry for entry in entries if entry.is_dir()]
    of_times = [entry for entry in inner if time_of_folder(entry) is not None]
    loose = [f for f in files if f.suffix not in NOT_FRAMES and not _REMARKS.match(f.name)]
    if of_times and not loose:
        return [File(entry) for one in of_times for entry in one.iterdir() if entry.is_file()]
    if len(inner) == 1 and not loose and isinstance(folder, zipfile.Path):
        return _in_folder(inner[0])
    return files


def _not_results(paths: list[Any]) -> list[File]:
    on_disk = {path for path in paths if isinstance(path, Path)}
    written = {path for path in on_disk if path.name == MANIFEST or is_checkpoint(path)}
    for folder in {path.parent for path in on_disk}:
        entries = read_manifest(folder).items()
        written |= {folder / name for name, entry in entries if entry.product != "simulation"}
    return [File(path) for path in paths if not (isinstance(path, Path) and path in written)]


def _unpack(file: File) -> list[File]:
    if file.suffix in _COLLECTIONS:
        return _members(file)
    if file.suffix != ".zip" or not file.plain:
        return [file]
    try:
        files = _in_folder(zipfile.Path(file.path))
    except zipfile.BadZipFile as error:
        raise InputError(f"{file} is cut off or not a zip archive. Copy it again.") from error
    if not files:
        raise InputError(f"{file} is empty or holds several folders. Unpack the one to read.")
    return files


def _members(collection: File) -> list[File]:
    """Of ParaView's lists of files. A mesh's boundary patches are left out."""
    data = collection.data()
    try:
        if collection.suffix == ".series":
            listed = [(entry["name"], entry["time"]) for entry in json.loads(data)["files"]]
        else:
            parts = ElementTree.fromstring(data).iter("DataSet")
            listed = [(part.get("file", ""), part.get("timestep")) for part in parts]
        members = [
            File(collection.path.parent / name, collection.time if time is None else float(time))
            for name, time in listed
            if name and "boundary" not in name
        ]
    except (ValueError, KeyError, TypeError, ElementTree.ParseError) as error:
        raise InputError(f"{collection} is cut off or not a list of VTK files.") from error
    if collection.suffix == ".vtm":
        if len(members) != 1:
            raise InputError(f"{collection} has {len(members)} blocks. Merge them into one.")
        return members
    return [
        part
        for member in members
        for part in (_members(member) if member.suffix == ".vtm" else [member])
    ]
