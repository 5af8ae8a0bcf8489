"""From settings to a checked problem."""

import math
from dataclasses import dataclass
from functools import partial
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
from grainflow.physics.closures import Closure, PressureCorrected
from grainflow.physics.force_model import SPHERES, ForceModel
from grainflow.physics.laws import Law
from grainflow.physics.laws.base import tabulate_law
from grainflow.physics.mixture import Blend, Mixture, even_shares, mean_diameter
from grainflow.segregation.grains import mixture_of
from grainflow.segregation.models import closure_of, packing_of
from grainflow.segregation.settings import SegregationSettings
from grainflow.settings import quantity
from grainflow.solvers.marching import Profile, centres
from grainflow.solvers.steady_column import refuse_too_steep
from grainflow.store.records import folder_of, read_record

_SAMPLES = 20_000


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
        return self.layer.CLOSED and not (self.until or self.layer.chute_length)


def problem_of(given: SegregationSettings) -> SegregationProblem:
    notes: list[str] = []
    if given.turns is not None:
        raise InputError("--turns needs the --flow of a drum. For a column, give --until.")
    if given.height is None and (given.feed_rate is None or given.initial is not None):
        raise InputError("Segregation needs --height, the depth of the layer, or a --flow.")
    start, mean = None, None
    if given.initial is not None:
        start = initial_profile(given.initial, quantity("height", given.height), notes)
        mean = float(start(centres(_SAMPLES)).mean())
    mixture = mixture_of(given, mean, notes)
    height = _height(given, mixture, notes)
    law, visited = _rheology(given.rheology)
    closure = closure_of(given, mixture, law)
    law = law or (closure.law if isinstance(closure, ForceModel) else SPHERES)
    layer = _layer(given, mixture, height, packing_of(given, mixture, closure), law, notes)
    start = start or partial(_even, mixture)
    closure.refuse_unsound(layer.local(_even(mixture, centres(200)), height * centres(200)))
    if not closure.unknowns:  # a user's smaller diffusion is no sign of a wrong unit
        refuse_too_steep(
            layer, closure.at({"diffusion": max(closure.diffusion, Closure.diffusion)})
        )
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
    if layer.chute_length and (until or not layer.CLOSED):
        raise InputError("--length is for a steady chute. Leave out --until and --feed-rate.")
    return SegregationProblem(layer, closure, start, until, visited, tuple(notes))


def _even(mixture: Mixture | Blend, heights: np.ndarray) -> np.ndarray:
    return mixture.c_of(even_shares(mixture, len(heights)))


def _height(given: SegregationSettings, mixture: Mixture | Blend, notes: list[str]) -> float:
    if given.height is None:
        feed_rate = quantity("feed_rate", given.feed_rate)
        height = Heap.flowing_depth(feed_rate, mean_diameter(mixture))
        notes.append(f"At this feed rate the flowing layer is about {height:.2g} m deep.")
    else:
        height = quantity("height", given.height)
        lone = "The feed rate changes the deposit only through the depth, which --height sets here."
        notes += [lone] * (given.feed_rate is not None)
    if mixture.sizes[-1] > height:
        raise InputError(
            f"The largest grains, of {mixture.sizes[-1]:g} m, are larger than the --height, "
            f"{height:.3g} m. Check the units."
        )
    return height


def initial_profile(initial: Any, height: float, notes: list[str]) -> Profile:
    """From a table of z and c_large, or a function of z."""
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

    sample = start(centres(_SAMPLES))
    if not 0 <= sample.min() <= sample.max() <= 1:
        raise InputError("--initial must hold fractions from 0 to 1.")
    return start


def _rheology(source: Any) -> tuple[Law | None, tuple[float, float] | None]:
    if source is None or isinstance(source, Law):
        if source is not None and source.unknowns:
            raise InputError(f"The rheology needs a value for {', '.join(source.unknowns)}.")
        return source, None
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
    given: SegregationSettings,
    mixture: Mixture | Blend,
    height: float,
    packing: float,
    law: Law,
    notes: list[str],
) -> Layer:
    slope = math.radians(units.degrees(given.slope or 0, "--slope"))
    overburden = quantity("overburden", given.overburden)
    shared: dict[str, Any] = {
        "mixture": mixture,
        "height": height,
        "packing": packing,
        "chute_length": None if given.length is None else quantity("length", given.length),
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
            "--flow, or --feed-rate with --heap-length."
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
