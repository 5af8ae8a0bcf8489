"""A fit's fields at a size fit for showing."""

import base64
import io
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps
from matplotlib.ticker import MaxNLocator
from PIL import Image

from grainflow.data.layout import GRID
from grainflow.data.region import nearest
from grainflow.report.style import edges_of
from grainflow.rheology.result.reconstruction import Reconstruction
from grainflow.rheology.result.result import RheologyResult
from grainflow.rheology.result.runs import FittedRun

_MOST = {"t": 100, "y": 96, "x": 160}
_EMPTY, _LEVELS = 255, 250


def axis_label(name: str, kind: str, unit_names: dict[str, str]) -> str:
    return f"{name} [{unit_names.get(kind, 'input units')}]"


def speed_label(name: str, unit_names: dict[str, str]) -> str:
    return f"{name} [{'m/s' if unit_names else 'input units'}]"


def mapped_run(result: RheologyResult) -> FittedRun:
    return result.runs[result.first_field or 0]


def is_downward(run: FittedRun) -> bool:
    """Whether its y points down."""
    return isinstance(run.reconstruction, Reconstruction) and run.reconstruction.scales.y_sign < 0


def picture_of(result: RheologyResult) -> xr.Dataset:
    """The `mapped_run`'s fields on an ascending grid, thinned and cropped to the grains."""
    run, index = mapped_run(result), result.first_field
    assert isinstance(run.reconstruction, Reconstruction)
    if run.grains.dims == GRID:
        seen = {
            name: np.flatnonzero(run.grains.values.any(tuple({0, 1, 2} - {at})))
            for at, name in enumerate(GRID)
        }
        thin = {name: index[:: -(-len(index) // _MOST[name])] for name, index in seen.items()}
        if run.pictures is not None:
            shown = nearest(run.grains["t"].values, run.pictures["picture_t"].values)
            thin["t"] = (
                np.intersect1d(shown, seen["t"]) if np.isin(shown, seen["t"]).any() else thin["t"]
            )
        fields = (result.fields_of(index) if index else result.fields).isel(thin).sortby(list(GRID))
    else:
        region, scales = run.reconstruction.region, run.reconstruction.scales
        axes = zip("xyt", scales.origin, scales.of_points, strict=True)
        grains = xr.DataArray(
            region.inside, {n: o + s * getattr(region, n) for n, o, s in axes}, GRID
        )
        fields = run.reconstruction.tabulate(grains, result.law, run.unit_names).sortby(list(GRID))
    return fields.assign(speed=np.hypot(fields["u"], fields["v"]))


def film_of(result: RheologyResult) -> dict[str, Any]:
    """The fields as bytes, top row first, for the page's slider."""
    picture, names = picture_of(result), (run := mapped_run(result)).unit_names
    upright = picture.isel(y=slice(None, None, 1 if is_downward(run) else -1))
    labels = {
        "speed": speed_label("speed", names),
        "p": axis_label("pressure", "P", names),
        "I": "inertial number I [-]",
        "residual": "residual of the law, over μp [-]",
    }
    layers, edges = [], {name: edges_of(upright[name].values) for name in "xy"}
    for name, label in labels.items():
        values = upright[name].values
        top = float(np.nanpercentile(values, 99)) or 1.0
        levels = np.nan_to_num(np.clip(values / top, 0, 1) * _LEVELS, nan=_EMPTY)
        layers.append({"label": label, "top": top, "bytes": _encode(levels)})
    return {
        "layers": layers,
        "flowing": _encode(upright["flowing"].values),
        "times": upright["t"].values.tolist(),
        "start": int(np.argmax(upright["speed"].sum(("x", "y")).values)),
        **edges,
        "ticks": {name: _ticks(*ends) for name, ends in edges.items()},
        "labels": {name: axis_label(name, "L", names) for name in edges},
        **_pictures_at(run.pictures, upright["t"]),
        "shape": upright["p"].shape[1:],
        "time_unit": names.get("T", ""),
        "colours": colormaps["viridis"](np.linspace(0, 1, _LEVELS + 1), bytes=True).tolist(),
    }


def _ticks(*ends: float) -> list[float]:
    low, high = sorted(ends)
    return [float(at) for at in MaxNLocator(5).tick_values(low, high) if low <= at <= high]


def _pictures_at(pictures: xr.DataArray | None, times: xr.DataArray) -> dict[str, Any]:
    if pictures is None:
        return {"pictures": []}
    encoded = []
    for picture in pictures.sel(picture_t=times.values, method="nearest").values:
        Image.fromarray(picture).save(file := io.BytesIO(), "JPEG")
        encoded.append(base64.b64encode(file.getvalue()).decode())
    edges = [edge for axis in "xy" for edge in edges_of(pictures[f"picture_{axis}"].values)]
    return {"pictures": encoded, "picture_edges": edges}


def _encode(values: np.ndarray) -> str:
    return base64.b64encode(values.astype(np.uint8).tobytes()).decode()
