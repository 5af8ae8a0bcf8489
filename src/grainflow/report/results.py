"""`save` and `load`: a result as a folder."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
import xarray as xr

from grainflow.errors import GrainflowError, InputError
from grainflow.io.inputs import inputs_of
from grainflow.settings import drop_unset
from grainflow.store.folder import Case, Destination
from grainflow.store.manifest import read_manifest
from grainflow.store.records import folder_of, read_record, write_record
from grainflow.uncertainty.record import restore_shared, store_shared
from grainflow.uncertainty.result import Result

if TYPE_CHECKING:
    from grainflow.rheology.result.result import RheologyResult
    from grainflow.segregation.result import SegregationResult

    class _EitherResult(RheologyResult, SegregationResult):  # pyright: ignore[reportIncompatibleVariableOverride]
        """So that an editor takes the attributes of either kind, and flags any other."""

else:
    _EitherResult = Result


# Imported on demand, so that loading a result waits for neither Matplotlib nor the other kind.
_STORAGE = {"rheology": "rheology.result.storage", "segregation": "segregation.storage"}
_REPORT = {"rheology": "report.fit", "segregation": "report.segregation"}


def save(
    result: Result,
    folder: str | PathLike[str],
    *,
    overwrite: bool = False,
    truth: xr.Dataset | str | PathLike[str] | None = None,
    verified: xr.Dataset | None = None,
    case: Case = None,
) -> None:
    """Write a result with its figures and its report.

    Parameters
    ----------
    overwrite
        Replace an earlier result in the folder.
    truth
        For a fit: a known answer to score it against.
    verified
        For a fit: what `verify` returned, to show in the report.
    case
        Options to write as case.toml.
    """
    beside = drop_unset({"truth": truth, "verified": verified})
    if beside and result.KIND != "rheology":
        raise InputError(f"Only a fitted rheology takes {' and '.join(beside)}. Leave it out.")
    inputs = result.inputs + inputs_of(beside)
    with Destination(Path(folder), "result", overwrite, inputs, case).stage_files() as stage:
        record = import_module(f"grainflow.{_STORAGE[result.KIND]}").write(result, stage)
        record |= import_module(f"grainflow.{_REPORT[result.KIND]}").write(result, stage, **beside)
        if result.history:
            pd.DataFrame(result.history).to_csv(stage / "history.csv", index=False)
        write_record(stage, result.KIND, dict(store_shared(result)) | record)


def load(folder: str | PathLike[str]) -> _EitherResult:
    """A saved result of either kind."""
    folder = folder_of(folder)
    record = read_record(folder)
    try:
        shared = restore_shared(record)
        if "history.csv" in read_manifest(folder):
            rows = pd.read_csv(folder / "history.csv").to_dict("records")
            shared["history"] = [{k: v for k, v in row.items() if pd.notna(v)} for row in rows]
        return import_module(f"grainflow.{_STORAGE[record['kind']]}").read(folder, record, shared)
    except GrainflowError:
        raise
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The result in {folder} is incomplete ({error}). Copy it again."
        ) from error
