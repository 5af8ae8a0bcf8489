"""From settings to a checked problem."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from grainflow import units
from grainflow.apparatus import Apparatus, Lid
from grainflow.apparatus.layers import Bagnold, Heap, Layer, Profiled, UniformShear
from grainflow.data.smoothing import denoise
from grainflow.errors import InputError
from grainflow.io.file import File
from grainflow.io.profiles import spanning_profile
from grainflow.physics.closures import (
    Closure,
    Custom,
    Linear,
    PressureCorrected,
    SizeDensity,
    Trewhela,
)
from grainflow.physics.force_model import SPHERES, ForceModel
from grainflow.physics.laws import Law
from grainflow.physics.laws.base import tabulate_law
from grainflow.physics.mixture import Mixture
from grainflow.segregation.settings import SegregationSettings
from grainflow.settings import choice, key, quantity
from grainflow.solvers.marching import Profile, centres
from grainflow.store.records import folder_of, read_record

MODELS: dict[str, type[Closure]] = {
    "force": ForceModel,
    "linear": Linear,
    "pressure-corrected": PressureCorrected,
    "trewhela": Trewhela,
    "size-density": SizeDensity,
}
HEAP_DIFFUSION = 0.046
_ANY_DENSITY = 2500
"""The density cancels unless a pressure is given, and then it is asked for."""


@dataclass(frozen=True)
class SegregationProblem:
    layer: Layer
    closure: Closure
    start: Profile
    until: float | None
    measured_inertial: tuple[float, float] | None
    """The range of I over which a fitted rheology was measured."""

    reading: tuple[str, ...] = ()
    """What was dropped from its tables."""

    @property
    def steady(self) -> bool:
        return self.layer.CLOSED and self.until is None


def problem_of(given: SegregationSettings) -> SegregationProblem:
    height = quantity("height", given.height)
    notes: list[str] = []
    start, mean = _start(given, height, notes)
    mixture = Mixture(
        quantity("d_large", given.d_large),
        quantity("d_small", given.d_small),
        mean,
        quantity(
            "grain_density", _ANY_DENSITY if given.grain_density is None else given.grain_density
        ),
        quantity("density_ratio", given.density_ratio),
    )
    if mixture.d_small > mixture.d_large:
        raise InputError("--d-small is larger than --d-large. Swap them.")
    if mixture.d_large > height:
        raise InputError("--d-large is larger than --height. Check the units of both.")
    law, visited = _rheology(given.rheology)
    layer = _layer(given, mixture, height, law, notes)
    closure = _closure(given, layer, law)
    closure.refuse_unsound(layer.local(0.5, height * centres(200)))
    loaded = layer.apparatus.lid or getattr(layer, "pressures", None) is not None
    if given.grain_density is None and (loaded or isinstance(closure, PressureCorrected)):
        raise InputError(
            "Beside a given pressure the grains' weight matters. Give --grain-density."
        )
    until = None if given.until is None else quantity("until", given.until)
    if not layer.CLOSED and (until or given.initial is not None):
        raise InputError(
            "A heap is steady and starts from its feed. Leave out --until and --initial."
        )
    return SegregationProblem(layer, closure, start, until, visited, tuple(notes))


def _start(given: SegregationSettings, height: float, notes: list[str]) -> tuple[Profile, float]:
    stated = None if given.mean_large is None else quantity("mean_large", given.mean_large)
    if given.initial is None:
        if stated is None:
            raise InputError(
                "Give --mean-large, the share of large grains, or an --initial profile."
            )
        return lambda heights: np.full(heights.shape, stated), stated
    initial: Any = given.initial
    table = (
        None
        if callable(initial)
        else spanning_profile(initial, notes, height, "--initial", ("z", "c_large"))
    )

    def start(heights: np.ndarray) -> np.ndarray:
        z = heights * height
        return (
            np.full(z.shape, initial(z))
            if table is None
            else np.interp(z, table["z"], table["c_large"])
        )

    sample = start(centres(20_000))
    if not 0 <= sample.min() <= sample.max() <= 1:
        raise InputError("--initial must hold fractions from 0 to 1.")
    if stated is not None and abs(stated - sample.mean()) > 0.01:
        raise InputError(f"--initial has a mean of {sample.mean():.3g}. Leave out --mean-large.")
    return start, float(sample.mean())


def _rheology(source: Any) -> tuple[Law, tuple[float, float] | None]:
    if source is None or isinstance(source, Law):
        if source is not None and source.unknowns:
            raise InputError(f"The rheology needs a value for {', '.join(source.unknowns)}.")
        return source or SPHERES, None
    if isinstance(source, str | Path):
        folder = folder_of(source)
        record = read_record(folder)
        sound = record["kind"] == "rheology" and all(check["passed"] for check in record["checks"])
        if sound:
            curve = File(folder / "curve.csv").table
            return tabulate_law(curve.need("i").values, curve.need("mu").values), record[
                "observed_I"
            ]
    elif source.sound:
        return source.law, source.visited
    raise InputError("--rheology must be a fit of a law that passed its checks.")


def _layer(
    given: SegregationSettings, mixture: Mixture, height: float, law: Law, notes: list[str]
) -> Layer:
    slope = math.radians(units.degrees(given.slope or 0, "--slope"))
    overburden = quantity("overburden", given.overburden)
    shared: dict[str, Any] = {
        "mixture": mixture,
        "height": height,
        "packing": quantity("packing", given.packing),
        "apparatus": Apparatus(slope, lid=Lid(overburden) if overburden else None),
    }
    flows = [
        name for name in ("shear_rate", "profiles", "feed_rate") if getattr(given, name) is not None
    ]
    if (
        len(flows) > 1
        or not (flows or slope)
        or (given.feed_rate is None) != (given.heap_length is None)
    ):
        raise InputError(
            "Grains segregate only when sheared. Give one of --shear-rate, --slope, --profiles, "
            "or --feed-rate with --heap-length."
        )
    if not flows:
        return Bagnold(**shared, inertial=Bagnold.inertial_on(abs(slope), law))
    if flows == ["shear_rate"]:
        return UniformShear(**shared, shear_rate=quantity("shear_rate", given.shear_rate))
    if flows == ["feed_rate"]:
        return Heap(
            **shared,
            feed_rate=quantity("feed_rate", given.feed_rate),
            length=quantity("heap_length", given.heap_length),
        )
    table = spanning_profile(
        given.profiles, notes, height, "--profiles", ("z", "shear_rate"), ("pressure",)
    )
    for name, column in table.items():
        if name != "z" and (column.min() < 0 or not column[1:-1].all() or not column.any()):
            raise InputError(f"--profiles must have a positive {name} inside the layer.")
    for name in list(table)[1:]:
        # Forces follow the gradients, in which noise would outweigh the profile.
        column, inside = table[name].copy(), table[name] > 0
        column[inside] = denoise(table["z"][inside], column[inside])
        if not np.allclose(column, table[name], atol=0):
            moved = np.std(column[inside] / table[name][inside])
            notes.append(f"Smoothed the scatter of {moved:.1%} in the measured {name}.")
            table[name] = column
    return Profiled(
        **shared, z=table["z"], shear_rates=table["shear_rate"], pressures=table.get("pressure")
    )


def _closure(given: SegregationSettings, layer: Layer, law: Law) -> Closure:
    model: Any = given.model
    if isinstance(model, str):
        kind = MODELS[choice("model", model, MODELS)]
        stated: dict[str, Any] = {key(k): value for k, value in kind.parse_fixed(given.fix).items()}
        model = kind(**{name: stated[name] for name in kind.units if name in stated})
        if isinstance(layer, Heap) and model.diffusion == Closure.diffusion:
            model = model.given({"diffusion": HEAP_DIFFUSION})
    elif not isinstance(model, Closure):
        model = Custom(function=model)
    if isinstance(model, ForceModel) and given.rheology is not None:
        model = replace(model, law=law)
    return replace(model.fixed(given.fix), diffusion_at=given.diffusion_at or model.diffusion_at)
