"""Tables that hold users' text."""

from pathlib import Path
from typing import Any

import pandas as pd


def write_table(table: pd.DataFrame, path: Path) -> None:
    table.map(_as_text).to_csv(path, index=False)


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) else cell
