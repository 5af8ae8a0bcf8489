"""Parses VTK files in a process of its own, since the library can crash on one that is cut off."""

import atexit
import io
import re
import subprocess
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from threading import Lock
from typing import IO, Any

import numpy as np

_LEGACY = {
    b"POLYDATA": "PolyData",
    b"STRUCTURED_GRID": "StructuredGrid",
    b"STRUCTURED_POINTS": "StructuredPoints",
    b"RECTILINEAR_GRID": "RectilinearGrid",
    b"UNSTRUCTURED_GRID": "UnstructuredGrid",
}
_END = "end_of_file"
_lock = Lock()


def parse_vtk(data: bytes, source: str) -> dict[str, np.ndarray]:
    """The arrays, named mesh/points, mesh/centres, point/NAME, cell/NAME and field/NAME.

    A scalar that only the cells hold is also at the points, as spread/NAME.
    None at all if the file is damaged.
    """
    from grainflow.errors import missing_extra

    if not find_spec("vtkmodules"):
        raise missing_extra(f"Reading {source}", "vtk")
    with _lock:
        if _process().poll() is not None:
            _process.cache_clear()
        process: Any = _process()
        try:
            _send(process.stdin, data)
            reply = _receive(process.stdout)
        except BaseException:  # or its answer would be taken for the next file's
            process.kill()
            process.wait()
            raise
        if reply is None:
            process.wait()
    return dict(np.load(io.BytesIO(reply), allow_pickle=False)) if reply else {}


@cache
def _process() -> subprocess.Popen[bytes]:
    pipe, command = subprocess.PIPE, [sys.executable, "-P", __file__]
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
    atexit.register(lambda: (process.kill(), process.communicate()))
    return process


def _send(stream: IO[bytes], data: bytes) -> None:
    stream.write(len(data).to_bytes(8))
    stream.write(data)
    stream.flush()


def _receive(stream: IO[bytes]) -> bytes | None:
    size = stream.read(8)
    return stream.read(int.from_bytes(size)) if size else None


def _vtk(module: str, name: str) -> Any:
    return getattr(import_module(f"vtkmodules.{module}"), name)


def _reader_for(data: bytes) -> tuple[Any, bool]:
    """And whether the data got a mark at their end, since it says nothing when text runs out."""
    if kind := re.search(rb"<VTKFile[^>]*?\stype=.(\w+)", data[:4096]):
        if b"</VTKFile>" not in data[-256:]:
            raise ValueError("cut off")
        reader = _vtk("vtkIOXML", f"vtkXML{kind[1].decode()}Reader")()
        reader.SetInputString(data)
        return reader, False
    encoding, kind = re.findall(rb"(?i)\n(ASCII|BINARY)\s+DATASET\s+(\w+)", data[:4096])[0]
    reader = _vtk("vtkIOLegacy", f"vtk{_LEGACY[kind.upper()]}Reader")()
    for arrays in "Scalars", "Vectors", "Fields":
        getattr(reader, f"ReadAll{arrays}On")()
    if marked := encoding.upper() == b"ASCII":
        data += f"\nFIELD end 1\n{_END} 1 0 int\n".encode()
    reader.SetBinaryInputString(data, len(data))
    return reader, marked


def _arrays_of(data: bytes) -> dict[str, np.ndarray]:
    as_array, window = (
        _vtk("util.numpy_support", "vtk_to_numpy"),
        _vtk("vtkCommonCore", "vtkOutputWindow"),
    )
    before, during = (_vtk("vtkCommonCore", "vtkStringOutputWindow")() for _ in range(2))
    reader, marked = _reader_for(data)
    reader.ReadFromInputStringOn()
    window.SetInstance(before)
    if data.startswith(b"#"):
        reader.UpdateInformation()  # which warns of sound binary grids that start with a FIELD
    window.SetInstance(during)
    reader.Update()
    mesh = reader.GetOutput()
    groups = {
        "point": mesh.GetPointData(),
        "cell": mesh.GetCellData(),
        "field": mesh.GetFieldData(),
    }
    if during.GetOutput() or marked != any(group.HasArray(_END) for group in groups.values()):
        raise ValueError("cut off")
    found = {"mesh/points": as_array(mesh.GetPoints().GetData())}
    sizes = {"point": mesh.GetNumberOfPoints(), "cell": mesh.GetNumberOfCells()}
    for label, group in groups.items():
        for array in filter(None, map(group.GetArray, range(group.GetNumberOfArrays()))):
            if array.GetName() == _END:
                continue
            if array.GetNumberOfTuples() != sizes.get(label, array.GetNumberOfTuples()):
                raise ValueError("cut off")
            found[f"{label}/{array.GetName()}"] = as_array(array)
    only_of_cells = [
        n[5:] for n in found if n.startswith("cell/") and f"point/{n[5:]}" not in found
    ]
    if any(name.startswith("point/") for name in found) and only_of_cells:
        spread = _vtk("vtkFiltersCore", "vtkCellDataToPointData")()
        spread.SetInputData(mesh)
        spread.Update()
        for name in (name for name in only_of_cells if found[f"cell/{name}"].ndim == 1):
            found[f"spread/{name}"] = as_array(spread.GetOutput().GetPointData().GetArray(name))
    if any(name.startswith("cell/") and array.ndim == 2 for name, array in found.items()):
        centres = _vtk("vtkFiltersCore", "vtkCellCenters")()
        centres.SetInputData(mesh)
        centres.Update()
        found["mesh/centres"] = as_array(centres.GetOutput().GetPoints().GetData())
    return {name: array.copy() for name, array in found.items()}


def _serve() -> None:
    """Ends at the first file that it cannot read."""
    while (data := _receive(sys.stdin.buffer)) is not None:
        arrays: Any = _arrays_of(data)
        np.savez(reply := io.BytesIO(), **arrays)
        _send(sys.stdout.buffer, reply.getvalue())


if __name__ == "__main__":
    _serve()
