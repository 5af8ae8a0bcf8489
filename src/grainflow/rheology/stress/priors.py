"""What is believed of each departure before a run, and how far the run overrules it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from grainflow.physics.laws import Law
from grainflow.physics.parameters import Unknown
from grainflow.rheology.departures import SLIPS, creep_size
from grainflow.rheology.problem import SURFACE_OFFSET, WALL_FRICTION, RheologyProblem
from grainflow.rheology.stress.reduction import SMOOTH_CHANGES
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals, Prior
from grainflow.uncertainty.relevance import Likelihood

INPUTS = ("wall_drag", *SLIPS)
SURFACE_MOTION = "surface_motion"
_SIGNS_OF_GRAINS = ("creep", "misalignment")
_GRAINS, _SLIPS = TUNING.grains, TUNING.slips


@dataclass(frozen=True)
class Posterior:
    """A run's residuals with its priors."""

    residuals: CurveResiduals
    likelihood: Likelihood
    granular: float
    """The probability that these are real grains, and no continuum."""

    tests: dict[str, Prior]
    """What the data alone say of creep, and of each input that they can test."""

    slipped: bool
    """Whether the data contradict one of the `SLIPS`."""


def add_priors(
    problem: RheologyProblem, raw: CurveResiduals, granular: float, rough: bool
) -> Posterior:
    """Scale the `raw` residuals to unit variance, and add the priors that the data allow.

    No input is blamed for a smooth change of the curve. A `rough` network needs one more
    standard deviation to overrule a prior, since training would then confirm its mistake.
    """
    least = Likelihood(raw, SMOOTH_CHANGES).least_misfit() + 1e-12
    residuals = raw.weigh((_SLIPS.independent_errors / least) ** 0.5)
    ratio, error, _ = problem.observations.surface_motion
    if ratio > 2 * error:
        measured = Prior(np.log(ratio), np.hypot(error / ratio, TUNING.surface_speed.floor))
        residuals = residuals.with_prior(SURFACE_MOTION, measured, ("velocity", "frame_interval"))
    likelihood = Likelihood(residuals, SMOOTH_CHANGES)
    surprise = _SLIPS.surprise + granular * (_SLIPS.surprise_of_grains - _SLIPS.surprise) + rough
    believed = list_priors(problem, granular)
    testable = (*testable_inputs(problem), "creep")
    priors = likelihood.widen_priors(believed, testable, surprise, _lower_bounds(problem))
    slipped = any(priors[name] != believed[name] for name in SLIPS)
    if slipped and believed["slope"].deviation:
        priors["slope"] = Prior(0.0, max(priors["slope"].deviation, np.radians(_SLIPS.hidden_tilt)))
    for name, prior in priors.items():
        residuals = residuals.with_prior(name, prior)
    residuals = replace(residuals, along_curve=1 - granular * _GRAINS.averages_out)
    tests = {name: likelihood.test(name, priors) for name in testable}
    return Posterior(residuals, likelihood, granular, tests, slipped)


def keep_stated_inputs(posterior: Posterior, law: Law, near: Mapping[str, float]) -> Posterior:
    """A continuum's inputs stay as stated where the data hardly tell them from it.

    Such a correction would follow the method's own errors. It counts as an error instead:

        r -> r + k c,        c = r(best fit) - r(best fit with the stated inputs)

    k falls from 1 to 0 as the correction's size |c|, in standard deviations, grows.
    """
    residuals = exact = posterior.residuals
    for name in SLIPS:
        exact = exact.with_prior(name, Prior(0, 0))
    free, stated = (residuals.evaluate(law, one.minimise(law, near)) for one in (residuals, exact))
    change = (free - stated) * np.interp(np.linalg.norm(free - stated), _SLIPS.faint, (1, 0))
    errors = {**residuals.systematic, "kept_inputs": change}
    kept = replace(residuals, offset=residuals.offset + change, systematic=errors)
    return replace(posterior, residuals=kept)


def chance_of_grains(problem: RheologyProblem, likelihood: Likelihood) -> float:
    """Data are taken for real grains unless they plainly show no creep and no misalignment.

        P = 1 / (1 + exp(-2 (ln B + continuum_evidence)))

    B is the Bayes factor of the grains' priors for those two, against a continuum's.
    """
    kinds = list_priors(problem, 0.0), list_priors(problem, 1.0)
    undecided = list_priors(problem, 0.5) | {SURFACE_OFFSET: kinds[1][SURFACE_OFFSET]}
    inputs, least = testable_inputs(problem), _lower_bounds(problem)
    undecided = likelihood.widen_priors(undecided, inputs, _SLIPS.surprise, least)
    continuum, grains = (
        likelihood.log_evidence({name: kind[name] for name in _SIGNS_OF_GRAINS}, undecided)
        for kind in kinds
    )
    return float(expit(2 * (grains - continuum + _GRAINS.continuum_evidence)))


def testable_inputs(problem: RheologyProblem) -> tuple[str, ...]:
    """In a drum all grains slide one way, so that a tilt or a wall's drag passes for friction."""
    return () if problem.observations.apparatus.drum else INPUTS


def _lower_bounds(problem: RheologyProblem) -> dict[str, float]:
    """Walls cannot push the grains along."""
    declared, gap = problem.unknowns.wall_friction, problem.observations.apparatus.wall_gap
    return {"wall_drag": 0.0 if isinstance(declared, Unknown) else -declared / gap}


def list_priors(problem: RheologyProblem, granular: float) -> dict[str, Prior]:
    """For data that are real grains with the probability `granular`."""
    flow, stated, friction = (
        problem.observations,
        problem.deviations,
        problem.unknowns.wall_friction,
    )

    def mix(
        prior: tuple[float, float], factor: float = 1, beside: float = _SLIPS.negligible
    ) -> Prior:
        """The mean and variance of the grains' prior times `factor`, or else zero."""
        mean, deviation = factor * prior[0], factor * prior[1]
        variance = granular * (deviation**2 + (1 - granular) * mean**2) + beside**2
        return Prior(granular * mean, variance**0.5)

    surface = _GRAINS.edge_of_vectors * flow.region.spacing
    surface = _GRAINS.outline * flow.diameter if flow.outlined else surface
    # A loose top layer would pass for an offset. The weight above a point is known better.
    offset = _SLIPS.any_offset * (1 - granular) ** 2 + surface / flow.surface_uncertainty
    priors = {name: Prior(0.0, stated[name]) for name in ("slope", "frame_interval", "scale")}
    priors |= {
        "velocity": mix(_GRAINS.wall_layer, flow.through_wall, stated["velocity"]),
        "creep": mix(_GRAINS.creep, float(creep_size(problem.conditions))),
        "misalignment": mix(_GRAINS.misalignment),
        "dilation": mix(_GRAINS.dilation),
        SURFACE_OFFSET: Prior(0, offset),
    }
    if WALL_FRICTION in problem.unknowns.coordinates.unknowns:
        return priors | {WALL_FRICTION: Prior(*_SLIPS.any_wall_friction), "wall_drag": Prior(0, 0)}
    gap = flow.apparatus.wall_gap
    declared = np.hypot(stated["wall_friction"], friction * stated["wall_gap"]) / gap
    relief = _GRAINS.steady_wall_relief if flow.apparatus.drum else _GRAINS.wall_relief
    return priors | {"wall_drag": mix(relief, friction / gap, declared)}
