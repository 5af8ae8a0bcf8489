"""TSI Insight's .vec files."""

import re
from pathlib import Path

from grainflow.io.formats.tecplot import variables_of
from grainflow.io.frame import PIV, Frame, frame_of
from grainflow.io.table import read_table

NAME = "tsi"


def recognises(path: Path, head: str) -> bool:
    return '"chc"' in head


def read(path: Path) -> list[Frame]:
    table = read_table(path)
    names = [re.sub(r"^(\w) (\S+)$", r"\1 [\2]", name) for name in variables_of(table)]
    x, y, u, v, code = (table.need(name, names=names) for name in (*"xyuv", "chc"))
    facts = dict(PIV)
    if gap := re.search(
        r'MicrosecondsPerDeltaT="([\d.]+)"', " ".join(table.preamble), re.IGNORECASE
    ):
        facts["pair_interval"] = float(gap[1]) * 1e-6
    return [frame_of(x, y, u, v, path, measured=code.values > 0, facts=facts)]
