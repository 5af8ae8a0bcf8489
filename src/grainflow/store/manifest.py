"""Which files in a folder grainflow wrote, so that it never replaces or removes another."""

import hashlib
import json
import tomllib
from pathlib import Path
from typing import Literal, NamedTuple

from grainflow.errors import InputError
from grainflow.store.records import RESULT, read_record

FORMAT_VERSION = 1
MANIFEST = "grainflow-files.json"
CASE = "case.toml"
SIMULATION = ("observed.nc", "truth.nc", "animation.gif")
STUDY = ("table.csv", "study.png", "study.pdf")
_TABLES = {
    "profile.csv": (b"z,c_large", 1001),
    "deposit.csv": (b"x,c_large", 200),
    "curve.csv": (b"I,mu,low,high,observed", 302),
}
_COPYING = 5
"""Seconds by which copying a folder can set its files apart."""

Product = Literal["result", "simulation", "study", "comparison"]


class Entry(NamedTuple):
    product: Product
    sha256: str | None = None
    """Unknown for a folder without a manifest."""


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def numbered_file(stem: str, run: int) -> str:
    return f"{stem}-{run + 1}.nc" if run else f"{stem}.nc"


def rheology_files(
    runs: int,
    converged: bool = True,
    verified: bool = False,
    packing: bool = False,
    evidence: bool = True,
    layers: bool = False,
) -> list[str]:
    """Those of a fit to so many flows, which is none for a fit to points.

    Results before format 4 hold no `evidence`.
    """
    shown = converged and runs > 0
    figures = {"curve": converged, "pressure": shown, "packing": shown and packing}
    figures["layers"] = shown and layers
    stems = ("model", "fields") if converged else ("model",)
    arrays = [numbered_file(stem, run) for stem in stems for run in range(runs)]
    arrays += ["verification.nc"] * verified
    if evidence and shown:
        figures |= dict.fromkeys(("budget", "fixed_I0", "velocities"), True)
        arrays += ["points.csv", "methods.txt"]
    return ["curve.csv", *arrays, *_common(figures | {"outlines": verified}, trained=runs > 0)]


def segregation_files(
    heap: bool, trained: bool, converged: bool = True, every: bool = False
) -> list[str]:
    """With `every`, also those that results have had since format 5, where they apply."""
    tables = ["profile.csv"] * converged + ["deposit.csv"] * (converged and heap)
    tables += ["band.csv", "degree.csv", "discharge.csv", "animation.gif"] * every
    return ["concentration.nc", *tables, *_common({"profile": converged}, trained)]


def _common(figures: dict[str, bool], trained: bool) -> list[str]:
    drawn = [name for name, there in (figures | {"training": trained}).items() if there]
    pictures = [f"{name}.{kind}" for name in drawn for kind in ("png", "pdf")]
    return [RESULT, "report.html", *["history.csv"] * trained, *pictures]


def read_manifest(folder: Path) -> dict[str, Entry]:
    """The entries whose files are still there."""
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        newer = stored["format_version"] > FORMAT_VERSION
        entries = {} if newer else {name: Entry(**one) for name, one in stored["files"].items()}
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        newer, entries = False, _infer_entries(folder)
    if newer:
        raise InputError(f"{folder} was written by a newer grainflow. Upgrade to use it.")
    return {
        name: entry
        for name, entry in entries.items()
        if name == Path(name).name and (folder / name).is_file()
    }


def write_manifest(folder: Path, entries: dict[str, Entry]) -> None:
    files = {name: entry._asdict() for name, entry in sorted(entries.items())}
    text = json.dumps({"format_version": FORMAT_VERSION, "files": files}, indent=1)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")


def _infer_entries(folder: Path) -> dict[str, Entry]:
    """Folders of format 1 have no manifest, but their contents say what was written."""
    written: dict[Product, list[str]] = {
        "study": list(STUDY) if _is_study(folder) else [],
        "simulation": list(SIMULATION) if _is_simulation(folder) else [],
        "result": _files_of_record(folder),
    }
    for product in ("simulation", "result"):
        if written[product] and _is_generated(folder / CASE):
            written[product].append(CASE)
    return {
        name: Entry(product, "edited" if _was_edited(folder, name, product) else None)
        for product, names in written.items()
        for name in names
    }


def _was_edited(folder: Path, name: str, product: Product) -> bool:
    """Without a checksum: result.json was written last, and its tables have a known shape."""
    if product != "result" or not (path := folder / name).is_file():
        return False
    if name in _TABLES:
        heading, *rows = path.read_bytes().splitlines() or [b""]
        if (heading, len(rows)) != _TABLES[name]:
            return True
    return path.stat().st_mtime > (folder / RESULT).stat().st_mtime + _COPYING


def _files_of_record(folder: Path) -> list[str]:
    try:
        record = read_record(folder)
        settings, converged = record["settings"], record["converged"]
        if record["kind"] == "segregation":
            return segregation_files(
                settings["flow"] == "Heap", settings["solver"] == "pinn", converged
            )
        packing = any(run.get("packing") for run in record["runs"])
        verified = (folder / "verification.nc").is_file()
        evidence = record["profiles"] is not None
        return rheology_files(len(record["runs"]), converged, verified, packing, evidence)
    except InputError, KeyError, TypeError:
        return []


def _is_simulation(folder: Path) -> bool:
    if not all((folder / name).is_file() for name in SIMULATION):
        return False

    from grainflow.store.netcdf import read_netcdf

    try:
        return "solver_cells" in read_netcdf(folder / "truth.nc", lambda _: []).attrs
    except InputError:
        return False


def _is_study(folder: Path) -> bool:
    if not (folder / STUDY[0]).is_file():
        return False
    with (folder / STUDY[0]).open("rb") as file:
        return {b"status", b"job"} <= set(file.readline().strip().split(b","))


def _is_generated(case: Path) -> bool:
    import tomli_w

    try:
        text = case.read_text(encoding="utf-8")
        return text.startswith("format_version") and tomli_w.dumps(tomllib.loads(text)) == text
    except OSError, ValueError:
        return False
