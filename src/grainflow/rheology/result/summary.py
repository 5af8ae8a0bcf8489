"""From a trained run to what a result keeps of it."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np
import xarray as xr
from scipy import ndimage

from grainflow.data.layout import (
    PICTURE,
    conditions_of,
    is_gridded,
    positions,
    source_of,
    unit_names,
    valid,
)
from grainflow.data.region import evenly, grains_of, nearest_filled
from grainflow.physics.fields import Fields, Stress
from grainflow.rheology.budget.joint import run_suffix
from grainflow.rheology.budget.pressure import pressure_deviations
from grainflow.rheology.departures import stress_across
from grainflow.rheology.network.recipe import Correction, Recipe, TrainedRun
from grainflow.rheology.problem import SURFACE_OFFSET, WALL_FRICTION
from grainflow.rheology.result.assembly import reported_names
from grainflow.rheology.result.reconstruction import Reconstruction
from grainflow.rheology.result.runs import FittedRun, Interval, RunRecord
from grainflow.rheology.stress.solve import StressSolution
from grainflow.tuning import TUNING
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.verdicts import Check, Finding, judge

_BINS, _LEAST_IN_BIN, _MOST_CELLS = 10, 10, 50_000


def summarise_run(
    flow: xr.Dataset,
    run: TrainedRun,
    own: Estimate,
    checks: Sequence[Check],
    recipe: Recipe,
    joint: Estimate,
    index: int,
) -> FittedRun:
    """`own` and `checks` are this run's, which is number `index` among those of `joint`."""
    reconstruction = _reconstruct(run, own, recipe)
    findings = judge(own, reported_names(run.solution.law, own), checks)
    record = _record_run(flow, run.solution, reconstruction, findings, joint, index)
    return FittedRun(reconstruction, grains_of(flow), unit_names(flow), record, flow.get(PICTURE))


def _reconstruct(run: TrainedRun, estimate: Estimate, recipe: Recipe) -> Reconstruction:
    solution, problem, shape = run.solution, run.solution.problem, run.solution.region.inside.shape
    stresses, deviations = np.zeros((3, *shape), np.float32), np.zeros(shape, np.float32)
    per_frame = solution.frames, solution.stresses, pressure_deviations(solution, estimate)
    for index, (frame, stress, deviation) in enumerate(zip(*per_frame, strict=True)):
        offered = Correction(Stress(stress.stacked - frame.flow.value.stress.stacked), deviation)
        taken, inside = recipe.correct(offered), solution.region.inside[index]
        stresses[:, index, inside] = taken.stress.stacked
        deviations[index, inside] = taken.pressure_deviation
        stresses[:, index] = nearest_filled(stresses[:, index], inside)
        deviations[index] = nearest_filled(deviations[index], inside)
    gain, amplitude = recipe.velocity_gain(run), run.scaling.amplitude.copy()
    Fields(amplitude).velocity[...] *= gain
    return Reconstruction(
        run.network,
        run.scaling._replace(amplitude=amplitude),
        problem.observations.scales,
        problem.conditions,
        problem.flowing_rate * gain,
        solution.region,
        Stress(stresses),
        deviations,
    )


def _record_run(
    flow: xr.Dataset,
    solution: StressSolution,
    reconstruction: Reconstruction,
    own: dict[str, Finding],
    joint: Estimate,
    index: int,
) -> RunRecord:
    names = {run_suffix(name, index): name for name in solution.posterior.residuals.nuisances}

    def estimated(quantity: Callable[[Mapping[str, float]], float]) -> Interval:
        def of_joint(values: Mapping[str, float]) -> np.ndarray:
            mine = {name: values[key] for key, name in names.items() if key in values}
            return np.array([quantity(solution.values | dict(values) | mine)])

        return Interval(of_joint(joint.values).item(), joint.half_width(of_joint).item())

    creep = solution.posterior.tests["creep"]
    return RunRecord(
        source_of(flow),
        conditions_of(flow),
        dict(solution.problem.deviations),
        own,
        solution.posterior.granular,
        {name: estimated(quantity) for name, quantity in _quantities(solution).items()},
        _packing_against_inertial(flow, solution, reconstruction),
        "visible" if creep.mean > TUNING.checks.sure_of_creep * creep.deviation else "not visible",
    )


def _quantities(solution: StressSolution) -> dict[str, Callable[[Mapping[str, float]], float]]:
    """In the user's terms and units."""
    observations = solution.problem.observations
    across = np.concatenate(
        [stress_across(frame.flow, frame.inertial) for frame in solution.frames]
    )
    turn = solution.typical(across / solution.law(solution.gather("inertial")))
    walls = {"wall_friction_over_gap": lambda v: v["wall_drag"] / observations.scales.length}
    if math.isfinite(observations.apparatus.wall_gap):
        walls = {
            WALL_FRICTION: lambda v: (
                v[WALL_FRICTION] + v["wall_drag"] * observations.apparatus.wall_gap
            )
        }
    return walls | {
        "slope": lambda v: math.degrees(observations.apparatus.slope + v["slope"]),
        "frame_interval_factor": lambda v: math.exp(v["frame_interval"]),
        "velocity_factor": lambda v: math.exp(v["velocity"]),
        "surface_speed_factor": lambda v: math.exp(v["velocity"] + v["frame_interval"]),
        "acceleration_factor": lambda v: math.exp(v["scale"]),
        SURFACE_OFFSET: lambda v: (
            v[SURFACE_OFFSET] * observations.surface_uncertainty * observations.scales.length
        ),
        "creep": lambda v: v["creep"],
        "misalignment": lambda v: math.degrees(math.atan(v["misalignment"] * turn) / 2),
        "dilation": lambda v: v["dilation"],
    }


def _packing_against_inertial(
    flow: xr.Dataset, solution: StressSolution, reconstruction: Reconstruction
) -> dict[str, list[float]] | None:
    if not (is_gridded(flow) and flow.get("solid_fraction", flow["t"]).dims == flow["u"].dims):
        return None
    # At an edge the kernel reaches into the air, which would pass for dilation.
    inner = np.flatnonzero(ndimage.binary_erosion(valid(flow), np.ones((1, 3, 3))))
    inner = inner[evenly(len(inner), _MOST_CELLS)] if len(inner) else inner
    fields, packing = (
        reconstruction.evaluate(positions(flow["u"], inner), solution.law),
        flow["solid_fraction"],
    )
    kept = fields["flowing"] & np.isfinite(packing.values.flat[inner])
    if kept.sum() < _BINS * _LEAST_IN_BIN:
        return None
    inertial, packing = fields["I"][kept], packing.values.flat[inner[kept]]
    edges = np.linspace(inertial.min(), np.percentile(inertial, 99.5), _BINS + 1)
    bins = [(inertial >= low) & (inertial < high) for low, high in pairwise(edges)]
    bins = [inside for inside in bins if inside.sum() >= _LEAST_IN_BIN]
    columns = {"I": inertial, "packing": packing}
    return {k: [float(np.median(column[b])) for b in bins] for k, column in columns.items()}
