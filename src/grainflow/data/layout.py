"""The layout in which every flow is held: an xarray Dataset, on a grid or at scattered points."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from grainflow.errors import InputError

FORMAT_VERSION = 1
GRID = ("t", "y", "x")
GROUPS = ("surface", "sensor")
"""Of points beside the velocities, whose variables start with these names."""

MASKED_OUT = "masked_out"
"""The variable that says which vectors --mask removed."""

VELOCITY_SD = "velocity_sd"
"""The variable with each vector's standard deviation, in either component."""

COVER = "cover"
"""The one with the share of each cell that grains cover, which places the surface within it."""

PICTURE, PICTURE_AXES = "picture", ("picture_t", "picture_y", "picture_x")
"""The one with some of a film's pictures, for figures."""

MAX_VECTORS = 200_000_000
LONGEST_PAUSE = 200
"""Times the rest of a series. A longer one comes from a wrong number."""

_HISTORY = ("reading_notes", "prepared_with")
"""Attributes that say how the numbers came about, and do not affect a fit."""


def scattered(
    x: ArrayLike,
    y: ArrayLike,
    t: ArrayLike,
    u: ArrayLike,
    v: ArrayLike,
    surface: dict[str, ArrayLike] | None = None,
    **attributes: Any,
) -> xr.Dataset:
    """Velocities at scattered points, in any consistent units.

    `surface` holds arrays x, y, t and optionally p. `attributes` are those of the NetCDF layout:
    grain_diameter, density, gravity and so on.
    """
    inside = {"x": x, "y": y, "t": t, "u": u, "v": v}
    groups = {
        "point": inside,
        "surface_point": {f"surface_{k}": a for k, a in (surface or {}).items()},
    }
    try:
        variables = {
            name: (dimension, array.ravel().astype(float))
            for dimension, group in groups.items()
            for name, array in zip(group, np.broadcast_arrays(*group.values()), strict=True)
        }
    except ValueError as error:
        raise InputError(f"The arrays must be numbers of the same length ({error}).") from error
    return xr.Dataset(variables, attrs=attributes).set_coords(["x", "y", "t"])


def is_gridded(flow: xr.Dataset) -> bool:
    return "x" in flow["u"].dims


def is_profile(flow: xr.Dataset) -> bool:
    """A steady layer's u, on depth or on y."""
    along = list(flow["u"].dims) if "u" in flow.variables else []
    return along in (["depth"], ["y"]) and along[0] in flow.variables and "x" not in flow.variables


def source_of(flow: xr.Dataset) -> str:
    return flow.encoding.get("source", "The data")


def notes_of(flow: xr.Dataset) -> list[str]:
    """What was dropped or left aside as it was read."""
    notes = flow.attrs.get("reading_notes", "")
    return notes.splitlines() if isinstance(notes, str) else []


def with_notes(flow: xr.Dataset, notes: Iterable[str]) -> xr.Dataset:
    text = "\n".join(dict.fromkeys([*notes_of(flow), *notes]))
    return flow.assign_attrs(reading_notes=text) if text else flow


def history_of(flow: xr.Dataset) -> dict[str, Any]:
    """What preparing it did that its numbers no longer show."""
    return json.loads(flow.attrs.get("prepared_with", "{}"))


def conditions_of(flow: xr.Dataset) -> dict[str, Any]:
    return {k: v for k, v in flow.attrs.items() if k not in ("format_version", *_HISTORY)}


def stray_gap(times: np.ndarray) -> int | None:
    """The index of a pause in rising `times` that is too long to be true."""
    gaps = np.diff(times)
    too_long = len(gaps) > 1 and gaps.max() > LONGEST_PAUSE * (gaps.sum() - gaps.max())
    return int(gaps.argmax()) if too_long else None


def refuse_oversize(vectors: int, source: str) -> None:
    if vectors > MAX_VECTORS:
        raise InputError(
            f"{source} holds {vectors:,} vectors, and the limit is {MAX_VECTORS:,}. "
            "Use fewer frames or a coarser grid."
        )


def check_flow(flow: xr.Dataset) -> xr.Dataset:
    """The flow with its dimensions in order, once it has the variables and holds sane numbers."""
    source = source_of(flow)
    if is_profile(flow):
        for name in "u", *flow["u"].dims:
            _check_numbers(str(name), flow[name].values, source)
        return flow
    if missing := [name for name in ("u", "v", "x", "y") if name not in flow.variables]:
        raise InputError(
            f"{source} has no {' or '.join(missing)}. It needs velocities u and v on t, y and x."
        )
    refuse_oversize(flow["u"].size, source)
    dimensions = set(flow["u"].dims)
    if dimensions == {"y", "x"}:
        times = np.atleast_1d(flow["t"].values if "t" in flow.variables else 0.0)[:1]
        flat = flow.drop_vars("t", errors="ignore")
        flow = flat.assign({name: flat[name].expand_dims(t=times) for name in ("u", "v")})
    on_grid = set(flow["u"].dims) == set(GRID)
    at_points = len(dimensions) == 1 and all(
        name in flow.variables and flow[name].dims == flow["u"].dims for name in GRID
    )
    if not (on_grid or at_points) or set(flow["v"].dims) != set(flow["u"].dims):
        raise InputError(
            f"{source} has u on {flow['u'].dims} and v on {flow['v'].dims}. "
            "Put both on (t, y, x), or u, v, x, y and t on one dimension of points."
        )
    for name, variable in flow.variables.items():
        if name in (*GRID, "u", "v") or str(name).startswith(tuple(f"{g}_" for g in GROUPS)):
            _check_numbers(str(name), variable.values, source)
    if on_grid:
        flow = flow.transpose(*GRID, ...)
        _check_axes(flow, source)
    times = np.unique(flow["t"].values)
    if (gap := stray_gap(times)) is not None:
        raise InputError(
            f"{source} jumps from t = {times[gap]:g} to {times[gap + 1]:g}. Mend or remove the "
            "frames with the stray time."
        )
    for group, needed in (("surface", "txy"), ("sensor", "txyp")):
        names = [f"{group}_{part}" for part in "txyp" if f"{group}_{part}" in flow.variables]
        absent = [f"{group}_{part}" for part in needed if f"{group}_{part}" not in names]
        if names and (absent or len({flow[name].shape for name in names}) > 1):
            raise InputError(
                f"{source} has {names[0]}, and needs {', '.join(absent or names)} "
                "of the same length."
            )
    flow.encoding["source"] = source
    return flow


def _check_numbers(name: str, values: np.ndarray, source: str) -> None:
    if values.dtype.kind not in "fiu":
        raise InputError(f"{source} holds {values.dtype} in {name}. Store it as plain numbers.")
    if np.isinf(values).any() or (name in GRID and np.isnan(values).any()):
        remedy = "Give every point its position" if name in GRID else "Mark missing values as NaN"
        raise InputError(f"{source} has infinite or undefined values in {name}. {remedy}.")


def _check_axes(flow: xr.Dataset, source: str) -> None:
    for name in GRID:
        values, counts = np.unique(flow[name].values, return_counts=True)
        if (counts > 1).any():
            raise InputError(
                f"{source} has repeated {'times' if name == 't' else 'positions'}: "
                f"{name} = {values[counts > 1][0]:g} occurs more than once. Remove the repeats."
            )


def valid(flow: xr.Dataset) -> np.ndarray:
    return np.isfinite(flow["u"].values) & np.isfinite(flow.get("v", flow["u"]).values)


def positions(field: xr.DataArray, flat: np.ndarray) -> np.ndarray:
    """Points (x, y, t) of a field's entries, given their indices in the flattened array."""
    along = np.unravel_index(flat, field.shape)[::-1] if field.ndim == 3 else (flat,) * 3
    return np.stack([field[name].values[at] for name, at in zip("xyt", along, strict=True)])


def unit_names(flow: xr.Dataset) -> dict[str, str]:
    """The names of the units of length, time and pressure, if they are known."""
    return {"L": "m", "T": "s", "P": "Pa"} if flow.attrs.get("unit_system") == "SI" else {}


def fingerprint(flow: xr.Dataset) -> str:
    """SHA-256 of the numbers and attributes, whichever file or array they came from."""
    facts = {name: value for name, value in flow.attrs.items() if name not in _HISTORY}
    digest = hashlib.sha256(json.dumps(facts, sort_keys=True, default=str).encode())
    for name in sorted(set(map(str, flow.variables)) - {MASKED_OUT, PICTURE, *PICTURE_AXES}):
        if flow[name].dtype.kind in "fiub":
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(flow[name].values).data)
    return digest.hexdigest()
