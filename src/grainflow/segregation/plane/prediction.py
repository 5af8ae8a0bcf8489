"""From the settings of a plane flow to its result."""

import math
import re
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from grainflow.data.gridded import GriddedFlow
from grainflow.errors import InputError
from grainflow.physics.closures import Closure, Pairwise
from grainflow.physics.mixture import Blend, Mixture, even_shares, mean_diameter
from grainflow.progress import Watcher
from grainflow.segregation.band import with_band
from grainflow.segregation.grains import lists_sizes, mixture_of
from grainflow.segregation.measures import degree_of, in_samples, label, relative_deviations
from grainflow.segregation.models import closure_of, settings_in
from grainflow.segregation.plane.source import PlaneFlow, plane_flow_of
from grainflow.segregation.plane.transport import Carried, Transport
from grainflow.segregation.problem import initial_profile
from grainflow.segregation.result import SegregationResult
from grainflow.segregation.samples import Sample, sample_of
from grainflow.segregation.settings import SegregationSettings
from grainflow.settings import flag, quantity, refuse_settings
from grainflow.tuning import TUNING

_TUNING = TUNING.parcels
_OF_LAYERS = "height packing shear_rate slope profiles feed_rate heap_length length rheology"
_UNIT = re.compile(r"\d\s*[a-df-zµμ]", re.IGNORECASE)


def predict_in_plane(given: SegregationSettings, watch: Watcher | None) -> SegregationResult:
    flow, notes = plane_flow_of(given.flow), []
    _refuse_misfits(given, flow)
    start, mean = _start_of(given, flow, notes)
    density = flow.fields.attrs["density"]
    mixture = mixture_of(replace(given, grain_density=density), mean, notes)
    closure = closure_of(given, mixture, None)
    if not (flow.in_si or isinstance(closure, Pairwise)):
        raise InputError("This model needs a flow in SI. Use --model percolation or linear.")
    transport = Transport(
        flow,
        mixture,
        start or (lambda places: even_shares(mixture, places.shape[1])),
        _duration(given, flow),
    )
    closure.refuse_unsound(at := transport.evenly_mixed())
    remarks = ([] if mixture.alike else closure.outside_range(at)) + _compare_sizes(mixture, flow)
    packing = flow.fields.attrs.get("packing", 1.0)
    sample = sample_of(replace(given, grain_density=density), mixture, packing)

    def solve(closure: Closure, coarseness: int, watch: Watcher | None = None) -> SegregationResult:
        return _result_of(transport.run(closure, coarseness, watch), transport, given, sample)

    settings = {"flow": "Plane", "until": transport.duration} | settings_in(mixture, closure)
    settings |= {name: flow.fields.attrs.get(name) for name in ("y_axis", "slope", "unit_system")}
    result = solve(closure, 1, watch)
    result = replace(
        result, notes=remarks, reading=notes, settings=settings, flow=GriddedFlow(flow.fields)
    )
    return with_band(result, closure, partial(solve, coarseness=2))


def _refuse_misfits(given: SegregationSettings, flow: PlaneFlow) -> None:
    refuse_settings(given, _OF_LAYERS.split(), "--flow holds the whole flow")
    if given.solver != "classical" or quantity("overburden", given.overburden):
        raise InputError("--flow takes no --solver, --recipe or --overburden. Leave it out.")
    for name in "d_large", "d_small", "sizes", "until", "sample_size":
        if not flow.in_si and _UNIT.search(str(getattr(given, name))):
            raise InputError(f"--flow is in units of its own, so {flag(name)} can have no other.")


def _start_of(given: SegregationSettings, flow: PlaneFlow, notes: list[str]) -> tuple:
    """The shares at places, and the large grains' mean, if they do not start evenly mixed.

    A function takes x and y. A table's z is the height above the lowest grains.
    """
    if given.initial is None:
        return None, None
    grains = flow.lattice.places[:, flow.inside[0].ravel()]
    heights, step = flow.up @ grains, flow.lattice.steps.max()
    base, height = heights.min() - step / 2, float(np.ptp(heights) + step)
    layered = None if callable(given.initial) else initial_profile(given.initial, height, notes)

    def start(places: np.ndarray) -> np.ndarray:
        c = layered((flow.up @ places - base) / height) if layered else given.initial(*places)  # pyright: ignore
        c = np.full(places.shape[1], c, float)
        if not 0 <= c.min() <= c.max() <= 1:
            raise InputError("--initial must hold fractions from 0 to 1.")
        return np.array([1 - c, c])

    return start, float(start(grains)[1].mean())


def _duration(given: SegregationSettings, flow: PlaneFlow) -> float:
    drum, recorded = flow.drum, float(np.ptp(flow.times))
    if given.turns is not None:
        if not drum or given.until is not None:
            raise InputError("--turns is for the flow of a drum, and in place of --until.")
        return quantity("turns", given.turns) * 2 * math.pi / abs(drum.rate)
    if given.until is None and not recorded:
        raise InputError(
            f"--flow is steady. Say how long it runs, with --{'turns' if drum else 'until'}."
        )
    duration = (
        recorded
        if given.until is None
        else quantity("until", given.until) - bool(recorded) * flow.times[0]
    )
    if recorded and not 0 < duration <= recorded * (1 + 1e-6):
        raise InputError(
            f"--flow runs from t = {flow.times[0]:g} to {flow.times[-1]:g}. Keep --until there."
        )
    return duration


def _compare_sizes(mixture: Mixture | Blend, flow: PlaneFlow) -> list[str]:
    own, mean = flow.fields.attrs.get("grain_diameter"), mean_diameter(mixture)
    if mixture.sizes[-1] > flow.area(0) ** 0.5 / _TUNING.fewest_grains:
        raise InputError("The largest grains are too large for --flow. Check their unit.")
    if own is None or abs(math.log(mean / own)) < math.log(_TUNING.other_size):
        return []
    return [f"The flow is of grains of {own:.3g}. This mixture's, of {mean:.3g}, would differ."]


def _result_of(
    carried: Carried, transport: Transport, given: SegregationSettings, sample: Sample | None
) -> SegregationResult:
    flow, mixture, lattice = transport.flow, transport.mixture, carried.lattice
    named = _units_of(flow)
    axes = [
        (name, one, named[name])
        for name, one in (("t", carried.times), ("y", lattice.y), ("x", lattice.x))
    ]
    volume = carried.amounts.sum(0)
    shares = (carried.amounts / np.where(volume > 0, volume, np.nan)).clip(0, 1)
    c, degrees = (
        label(shares, axes, mixture, lists_sizes(given)),
        xr.DataArray(carried.degrees, axes[:1], name="degree"),
    )
    if drum := flow.drum:
        turns = {
            "turns": ("t", (carried.times - carried.times[0]) * abs(drum.rate) / (2 * math.pi))
        }
        c, degrees = c.assign_coords(turns), degrees.assign_coords(turns)
    discharge, degree, last, weights = None, carried.degrees[-1], shares[:, -1], volume[-1]
    sides = 1 / lattice.steps.ravel()[::-1]
    if carried.discharged.size:
        discharge = _bin_discharge(carried, mixture, lists_sizes(given), named["t"])
    if len(carried.left_at) * carried.parcel_area > _TUNING.draining * volume[0].sum():
        last, weights = carried.discharged, np.ones(len(carried.left_at))
        degree, sides = (
            degree_of(last, weights),
            np.array([sample.side if sample else 0]) / carried.parcel_area,
        )
    rsd = None
    if sample:
        sampled = in_samples(last, (sample.side * sides).tolist(), weights).reshape(len(last), -1)
        rsd = float(
            relative_deviations(sampled, weights.ravel(), mixture.sizes, sample.volume).max()
        )
    return SegregationResult(
        c=c,
        degree=float(degree),
        rsd=rsd,
        degrees=degrees,
        volume=xr.DataArray(volume, axes, name="volume"),
        discharge=discharge,
    )


def _units_of(flow: PlaneFlow) -> dict[str, dict[str, str]]:
    pairs = zip("tyx", "smm", strict=True)
    return {name: {"units": unit if flow.in_si else "input units"} for name, unit in pairs}


def _bin_discharge(
    carried: Carried, mixture: Mixture | Blend, listed: bool, unit: dict[str, str]
) -> xr.DataArray:
    """In equal portions, each at the mean time at which it left."""
    count = len(carried.left_at)
    portion = np.arange(count) * min(_TUNING.portions, 1 + count // _TUNING.portions) // count
    sums = np.array([np.bincount(portion, one) for one in (*carried.discharged, carried.left_at)])
    parcels = np.bincount(portion)
    *shares, times = sums / parcels
    found = label(np.clip(shares, 0, 1), [("t", times, unit)], mixture, listed)
    return found.assign_coords(volume=("t", parcels * carried.parcel_area))
