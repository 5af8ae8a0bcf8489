"""From solved layers to what a result keeps of them."""

from collections.abc import Mapping

import numpy as np
import xarray as xr

from grainflow.data.layout import conditions_of, is_profile, source_of, unit_names
from grainflow.data.region import grains_of
from grainflow.physics.laws.fluidity import AMPLITUDE
from grainflow.rheology.budget.joint import run_suffix
from grainflow.rheology.layers.problem import BASE_SPEED
from grainflow.rheology.layers.reconstruction import LayerReconstruction
from grainflow.rheology.layers.reduction import LayerSolution
from grainflow.rheology.problem import OWN_LEVEL, WALL_FRICTION
from grainflow.rheology.result.runs import Creep, FittedRun, Interval, RunRecord
from grainflow.store.schema import points_of
from grainflow.tuning import TUNING
from grainflow.uncertainty.estimate import Estimate

_TUNING = TUNING.layers


def summarise_layer(
    flow: xr.Dataset, solution: LayerSolution, non_local: bool, joint: Estimate, index: int
) -> FittedRun:
    """This run is number `index` among those of `joint`."""

    def estimated(name: str, given: float = 0.0) -> Interval:
        key = run_suffix(name, index)
        reach = joint.half_width(lambda values: np.array([values[key]])).item()
        return Interval(given + joint.values[key], reach)

    found = {n: estimated(n) for n in (WALL_FRICTION, AMPLITUDE) if n in solution.priors}
    if "wall_drag" in solution.priors:
        found[WALL_FRICTION] = estimated("wall_drag", flow.attrs["wall_friction"])
    record = RunRecord(
        source_of(flow),
        conditions_of(flow),
        dict(solution.problem.deviations),
        {},
        float(non_local),
        found | {OWN_LEVEL: estimated(OWN_LEVEL)},
        creep=_creep_in(solution, non_local),
    )
    grains = flow["u"].notnull() if is_profile(flow) else grains_of(flow)
    return FittedRun(_reconstruct(solution), grains, unit_names(flow), record)


def _creep_in(solution: LayerSolution, non_local: bool) -> Creep:
    problem, below = solution.problem, solution.below_yield
    if not below.any():
        return "out of reach"
    gained = (solution.shear_rate * below).sum() * problem.faces[1]
    return "visible" if non_local and gained > problem.noise.min() else "not visible"


def _reconstruct(solution: LayerSolution) -> LayerReconstruction:
    problem, values, profile = solution.problem, solution.values, solution.problem.profile
    (along, down), rate = profile.axes, solution.shear_rate
    pressure, shear = problem.stress(values)
    # The wall layer's own speed, so that it can be laid over the measurements.
    gained = np.append(np.cumsum(rate[::-1])[::-1], 0) * problem.faces[1]
    speed = problem.span * values[BASE_SPEED] + gained * np.exp(-values["velocity"])
    on_cells = {"p": pressure, "p_sd": _deviation(solution, 0), "tau_xy": -along * down * shear}
    on_cells |= {"shear_rate": rate, "I": solution.inertial}
    on_cells["flowing"] = rate >= _TUNING.flowing * rate[solution.flowing].max()
    fields = {"u": along * speed} | {
        name: np.interp(problem.faces, problem.depth, one) for name, one in on_cells.items()
    }
    for name in "p", "tau_xy":  # straight on to both ends, where the stress is known
        fields[name][[0, -1]] += np.diff(on_cells[name])[[0, -1]] * [-0.5, 0.5]
    return LayerReconstruction(
        xr.Dataset(
            {name: ("depth", one) for name, one in fields.items()}, {"depth": problem.faces}
        ),
        xr.Dataset({"u": ("depth", along * profile.speed)}, {"depth": profile.depth}),
        profile.top,
        down,
    )


def _deviation(solution: LayerSolution, quantity: int) -> np.ndarray:
    """Of the pressure (0) or of mu (1) in each cell, from the inputs."""
    problem, values = solution.problem, solution.values

    def stress(change: Mapping[str, float]) -> np.ndarray:
        moved = values | {name: values.get(name, 0.0) + size for name, size in change.items()}
        pressure, shear = problem.stress(moved)
        return (pressure, shear / pressure)[quantity]

    sizes = solution.input_errors | {
        name: solution.priors[name].deviation for name in solution.priors.keys() & {"wall_drag"}
    }
    return np.linalg.norm([stress({k: size}) - stress({}) for k, size in sizes.items()], axis=0)


def measure_points(solutions: Mapping[int, LayerSolution]) -> xr.Dataset:
    """In bins of depth: the mu that statics gives, and the I of the measured velocities.

    That is the fitted I, times the slope of the measured speeds against the fitted ones.
    """
    rows = []
    for run, solution in solutions.items():
        problem, flowing = solution.problem, solution.flowing
        depth, mu = problem.profile.depth, solution.mu - solution.values[OWN_LEVEL]
        seen = np.flatnonzero(np.interp(depth, problem.depth, flowing) > 0.5)
        seen = seen if len(seen) >= _TUNING.in_bin else np.arange(_TUNING.in_bin)
        level = mu[flowing].min() > TUNING.checks.range_of_friction * mu[flowing].max()
        count = 1 if level else min(_TUNING.bins, len(seen) // _TUNING.in_bin)
        fitted, error = (
            problem.speeds(solution.shear_rate, solution.values),
            _deviation(solution, 1),
        )
        for part in np.array_split(seen, count):
            weight = problem.noise[part] ** -2
            lever = fitted[part] - np.average(fitted[part], weights=weight)
            size = weight @ lever**2 + np.finfo(float).tiny
            gain = weight @ (lever * problem.profile.speed[part]) / size
            inertial, *friction = (
                np.median(np.interp(depth[part], problem.depth, one))
                for one in (solution.inertial, mu, error)
            )
            stated = (problem.deviations[name] for name in ("grain_diameter", "velocity"))
            relative = np.linalg.norm([size**-0.5, *stated, solution.priors["velocity"].deviation])
            rows.append((max(gain, 0) * inertial, *friction, relative * inertial, run + 1))
    names = "I", "mu", "error", "I_error", "run"
    return points_of(dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True)))  # pyright: ignore[reportReturnType]
