"""Planar VTK files, through meshio."""

from pathlib import Path

import numpy as np

from grainflow.errors import InputError, missing_extra
from grainflow.io.frame import Frame

NAME = "vtk"


def recognises(path: Path, head: str) -> bool:
    return path.suffix.lower() in (".vtk", ".vtu")


def read(path: Path) -> list[Frame]:
    try:
        import meshio
    except ImportError as error:
        raise missing_extra(f"Reading {path}", "vtk") from error
    try:
        # meshio.read would print the cause and exit the process.
        mesh = getattr(meshio, path.suffix.lower()[1:]).read(path)
    except Exception as error:  # meshio raises many kinds for a damaged file
        raise InputError(f"{path} is empty, cut off or not a VTK file. Export it again.") from error
    points, fields = mesh.points, {name.lower(): data for name, data in mesh.point_data.items()}
    if points.shape[1] > 2 and np.ptp(points[:, 2]):
        raise InputError(f"{path} is not a plane of constant z. Export a slice of it.")
    if not (
        name := next(
            (n for n in ("velocity", "u", "u.x", "v") if n in fields and fields[n].ndim == 2), None
        )
    ):
        raise InputError(
            f"{path} has no point vectors velocity or U, only: {', '.join(fields) or 'none'}."
        )
    fraction = next(
        (fields[n].ravel() for n in ("f", "alpha", "vtkvalidpointmask") if n in fields), 1
    )
    (x, y), (u, v) = points.T[:2], fields[name].T[:2]
    return [Frame(x, y, u, v, np.greater(fraction, 0.999), whole_grid=False)]
