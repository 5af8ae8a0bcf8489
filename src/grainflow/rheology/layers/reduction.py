"""A layer's residuals as a linear function of the friction curve, like those of any other run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from grainflow.physics.laws import Law
from grainflow.physics.laws.fluidity import AMPLITUDE
from grainflow.rheology.budget.systematic import error_of_agitation, errors_of_level, rise_of
from grainflow.rheology.layers.problem import BASE_SPEED, LayerProblem
from grainflow.rheology.problem import OWN_LEVEL, SURFACE_OFFSET, WALL_FRICTION
from grainflow.rheology.stress.frame import CURVE_NODES, hat_functions
from grainflow.solvers.fluidity import Loading, imbalance, respond
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals, Prior

_TUNING, _GRAINS = TUNING.layers, TUNING.grains
_NUDGE = 1e-6
_SHARED_INPUTS = "slope", "scale", "grain_diameter", "packing", "lid_pressure", "lid_stress"
"""Runs of one series are taken to have the same error in each."""


@dataclass(frozen=True)
class LayerSolution:
    problem: LayerProblem
    law: Law
    values: dict[str, float]
    priors: Mapping[str, Prior]
    """Of the nuisances that are fitted."""

    @cached_property
    def _solved(self) -> tuple[Loading, np.ndarray]:
        return self.problem.solve(self.law, self.values)

    @property
    def mu(self) -> np.ndarray:
        return self._solved[0].mu

    @property
    def shear_rate(self) -> np.ndarray:
        return self.mu * self._solved[1]

    @property
    def inertial(self) -> np.ndarray:
        return self.shear_rate * self._solved[0].time

    @property
    def flowing(self) -> np.ndarray:
        """The cells whose shear the data show. A non-local top is a few grains at any I."""
        problem, rate = self.problem, self.shear_rate
        loose = _TUNING.loose_top * problem.attributes["grain_diameter"]
        loose *= bool(self.values.get(AMPLITUDE)) and not problem.apparatus.lid
        seen = problem.depth >= min(max(problem.profile.depth[0], loose), problem.depth[-1])
        return seen & (rate >= _TUNING.flowing * rate[seen].max())

    @property
    def below_yield(self) -> np.ndarray:
        """The cells, down to the last measured depth, in which mu is below the law's at rest."""
        problem = self.problem
        return (self.mu < self.law(np.zeros(1))) & (problem.depth < problem.profile.depth[-1])

    def inertial_percentiles(self, percentiles: Sequence[float]) -> np.ndarray:
        return np.percentile(self.inertial[self.flowing], percentiles)

    @cached_property
    def misfit(self) -> np.ndarray:
        """Over the noise."""
        return self.problem.misfit(self.shear_rate, self.values)

    @property
    def excess(self) -> float:
        """The mean square of that, beyond what chance gives."""
        count = len(self.misfit)
        return max(
            float(np.mean(self.misfit**2)) - 1 - TUNING.checks.chance * (2 / count) ** 0.5, 0
        )

    @property
    def weight(self) -> float:
        """A smooth misfit does not average out, however many points show it."""
        return (1 + self.excess * len(self.misfit) / _TUNING.smooth_errors) ** -0.5

    def cost(self, weight: float) -> float:
        surprises = ((self.values[k] - p.mean) / p.deviation for k, p in self.priors.items())
        return float(np.sum((weight * self.misfit) ** 2) + sum(one**2 for one in surprises))

    def linearise(self, errors: bool = False) -> CurveResiduals:
        """With the priors and, if asked for, the systematic `errors`."""
        loading, fluidity = self._solved
        steady = np.asarray(self.law(self.inertial))
        changes = (self.law.relaxation(steady, loading.mu) * fluidity)[:, None]
        changes = respond(self.law, loading, fluidity, changes * hat_functions(self.inertial))
        on_curve = self.problem.integral @ (loading.mu[:, None] * changes)
        on_curve *= np.exp(-self.values["velocity"]) / self.problem.noise[:, None]
        nuisances = {name: self._derivative(name) for name in self.priors}
        offset = self.misfit - on_curve @ np.asarray(self.law(CURVE_NODES))
        offset -= sum(self.values[name] * column for name, column in nuisances.items())
        blocks = np.arange(len(offset)) * _TUNING.strips // len(offset)
        systematic = self._list_errors(on_curve) if errors else {}
        residuals = CurveResiduals(CURVE_NODES, on_curve, offset, blocks, nuisances, systematic)
        residuals = residuals.weigh(self.weight)
        for name, prior in self.priors.items():
            residuals = residuals.with_prior(name, prior)
        return residuals

    def _derivative(self, name: str) -> np.ndarray:
        """Of the misfit, with the fluidity's response from its linearised equation."""
        (loading, fluidity), law = self._solved, self.law
        step = _NUDGE * (self.problem.faces[-1] if name == SURFACE_OFFSET else 1)
        values = self.values | {name: self.values.get(name, 0.0) + step}
        moved = self.problem.loading(law, values)
        change = imbalance(law, moved, fluidity) - imbalance(law, loading, fluidity)
        rate = moved.mu * (fluidity + respond(law, loading, fluidity, change))
        return (self.problem.misfit(rate, values) - self.misfit) / step

    @property
    def input_errors(self) -> dict[str, float]:
        """The standard deviations of the inputs that are not fitted."""
        problem = self.problem
        top = _TUNING.top * problem.attributes["grain_diameter"]
        top = float(np.hypot(problem.profile.top_deviation, top))
        return {name: problem.deviations[name] for name in _SHARED_INPUTS} | {SURFACE_OFFSET: top}

    def _list_errors(self, on_curve: np.ndarray) -> dict[str, np.ndarray]:
        """Only a sharp end to the flow shows a continuum. Elsewhere real grains' floor applies."""
        errors = {k: size * self._derivative(k) for k, size in self.input_errors.items() if size}
        errors["velocity_bias"] = self.problem.deviations["velocity"] * self._derivative("velocity")
        sharp = self.below_yield.any() and not self.values.get(AMPLITUDE)
        level = errors_of_level(np.asarray(self.law(CURVE_NODES)), granular=float(not sharp))
        if self.values.get(AMPLITUDE):
            fast_end = self.inertial_percentiles([90])
            level["agitation"] = error_of_agitation(rise_of(self.law), fast_end)
            level["local_law"] = np.hypot(level["local_law"], _TUNING.level * self.law(CURVE_NODES))
        return errors | {name: on_curve @ change for name, change in level.items()}

    def move_to(self, law: Law, values: Mapping[str, float]) -> LayerSolution:
        return replace(self, law=law.at(values), values=self.values | dict(values))


def list_priors(problem: LayerProblem, granular: bool, corrected: bool) -> dict[str, Prior]:
    """Real grains drag less on side walls, and are slower there. Unless that is `corrected`, it is
    only allowed for."""

    def of_grains(prior: tuple[float, float], factor: float, beside: float) -> Prior:
        mean, deviation = np.multiply(prior, factor * granular)
        doubt = np.linalg.norm([deviation, mean * (not corrected), beside, TUNING.slips.negligible])
        return Prior(float(mean * corrected), float(doubt))

    walls, stated = problem.apparatus.side_walls, problem.deviations
    priors = {
        BASE_SPEED: Prior(0.0, _TUNING.any_base_speed),
        OWN_LEVEL: Prior(0.0, _TUNING.own_level[granular]),
        "velocity": of_grains(_GRAINS.wall_layer, problem.through_wall, 0.0),
    }
    if walls and walls.friction is None:
        priors[WALL_FRICTION] = Prior(*TUNING.slips.any_wall_friction)
    elif walls and walls.friction is not None:
        declared = np.hypot(stated["wall_friction"], walls.friction * stated["wall_gap"])
        priors["wall_drag"] = of_grains(_GRAINS.steady_wall_relief, walls.friction, declared)
    return priors
