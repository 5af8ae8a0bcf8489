"""`save` and `load`: a result as a folder."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from grainflow.errors import GrainflowError, InputError
from grainflow.io.inputs import inputs_of
from grainflow.store.folder import Case, Destination
from grainflow.store.manifest import read_manifest
from grainflow.store.records import folder_of, read_record, write_record
from grainflow.uncertainty.record import fields_from, record_of
from grainflow.uncertainty.summary import Answer

# Imported on demand, so that loading a result waits for neither Matplotlib nor the other kind.
_STORAGE = {"rheology": "inverse.storage", "segregation": "segregation.storage"}
_REPORT = {"rheology": "report.fit", "segregation": "report.segregation"}


def save(
    result: Answer,
    folder: str | PathLike[str],
    *,
    overwrite: bool = False,
    case: Case = None,
    **beside: Any,
) -> None:
    """Write the result with its figures and report. A fit takes `truth=` to be scored against."""
    inputs = result.inputs + inputs_of({"truth": beside.get("truth")})
    with Destination(Path(folder), "result", overwrite, inputs, case).staged() as stage:
        record = import_module(f"grainflow.{_STORAGE[result.KIND]}").write(result, stage)
        record |= import_module(f"grainflow.{_REPORT[result.KIND]}").write(result, stage, **beside)
        if result.history:
            pd.DataFrame(result.history).to_csv(stage / "history.csv", index=False)
        write_record(stage, result.KIND, record_of(result) | record)


def load(folder: str | PathLike[str]) -> Any:
    """A saved result of either kind."""
    folder = folder_of(folder)
    record = read_record(folder)
    try:
        shared = fields_from(record)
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
