"""PIVlab's MATLAB export."""

import re
from pathlib import Path

import numpy as np

from grainflow.errors import InputError
from grainflow.io.formats.pivlab import MEASURED
from grainflow.io.frame import PIV, Frame

NAME = "pivlab-mat"


def recognises(path: Path, head: str) -> bool:
    return path.suffix.lower() == ".mat"


def read(path: Path) -> list[Frame]:
    from scipy.io import loadmat

    refusal = InputError(
        f"{path} is not a whole PIVlab export; it may be a saved session. "
        "In PIVlab, export the results as a MAT file."
    )
    try:
        stored = loadmat(path)
    except Exception as error:  # SciPy raises many kinds for a file that is not MATLAB 5
        raise refusal from error
    if not {"x", "y", "u_original", "v_original", "typevector_original"} <= stored.keys():
        raise refusal

    def series(name: str) -> list[np.ndarray]:
        value = stored.get(name, np.empty(0))
        return [np.ravel(one) for one in (value.flat if value.dtype == object else [value])]

    named = re.findall(r"px/frame|m/s|m/frame|px|\bm\b", str(np.ravel(stored.get("units", ""))[0]))
    facts = PIV | dict(zip(("length_unit", "velocity_unit"), named, strict=False))
    if "calxy" in stored and np.abs(stored.get("calu", 0)) == stored["calxy"] and "m/s" in named:
        facts["maybe_displacement"] = True
    stages = [
        [series(f"{name}_{stage}") for name in ("u", "v", "typevector")]
        for stage in ("filtered", "original")
    ]
    frames = []
    for index, (x, y) in enumerate(zip(series("x"), series("y"), strict=True)):
        done = [s for s in stages if all(len(part) > index and part[index].size for part in s)]
        if not done:
            raise InputError(f"Frame {index + 1} of {path} is empty. Analyse it, and export again.")
        u, v, kind = (part[index] for part in done[0])
        frames.append(Frame(x, y, u, v, np.isin(kind, MEASURED), kind > 0, facts=facts))
    return frames
