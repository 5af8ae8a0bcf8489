"""A fit's fields at a size fit for showing."""

import base64
from typing import Any

import numpy as np
import xarray as xr
from matplotlib import colormaps

from grainflow.data.layout import GRID
from grainflow.rheology.result.result import RheologyResult

_MOST = {"t": 100, "y": 96, "x": 160}
_EMPTY, _LEVELS = 255, 250


def axis_label(name: str, kind: str, unit_names: dict[str, str]) -> str:
    return f"{name} [{unit_names.get(kind, 'input units')}]"


def picture_of(result: RheologyResult) -> xr.Dataset:
    """The first run's fields on an ascending grid, thinned and cropped to the grains."""
    run = result.runs[0]
    if run.grains.dims == GRID:
        seen = {
            name: np.flatnonzero(run.grains.values.any(tuple({0, 1, 2} - {at})))
            for at, name in enumerate(GRID)
        }
        thin = {name: index[:: -(-len(index) // _MOST[name])] for name, index in seen.items()}
        fields = result.fields.isel(thin).sortby(list(GRID))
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
    picture, names = picture_of(result), result.runs[0].unit_names
    upright = picture.isel(y=slice(None, None, 1 if result.settings["y_axis"] == "down" else -1))
    labels = {
        "speed": f"speed [{'m/s' if names else 'input units'}]",
        "p": axis_label("pressure", "P", names),
        "I": "inertial number I [-]",
        "residual": "residual of the law, over μp [-]",
    }
    layers = []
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
        "x": upright["x"].values[[0, -1]].tolist(),
        "y": upright["y"].values[[0, -1]].tolist(),
        "shape": upright["p"].shape[1:],
        "units": {"length": names.get("L", ""), "time": names.get("T", "")},
        "colours": colormaps["viridis"](np.linspace(0, 1, _LEVELS + 1), bytes=True).tolist(),
    }


def _encode(values: np.ndarray) -> str:
    return base64.b64encode(values.astype(np.uint8).tobytes()).decode()
