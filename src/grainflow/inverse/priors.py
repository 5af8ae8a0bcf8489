"""What is believed of each departure before a run, and how far the run overrules it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from grainflow.inverse.departures import creep_size
from grainflow.inverse.problem import SURFACE_OFFSET, WALL_FRICTION, Problem
from grainflow.physics.parameters import Unknown
from grainflow.uncertainty.evidence import Evidence, Prior
from grainflow.uncertainty.relevance import Likelihood

SLIPS = ("slope", "frame_interval", "velocity", "scale")
INPUTS = ("wall_drag", *SLIPS)
HIDDEN_TILT = np.radians(1.0)
"""A network bends noisy velocities to hide half of a tilt, and the rest passes for other slips."""

SURFACE_MOTION = "surface_motion"
_SIGNS_OF_GRAINS = ("creep", "misalignment")

_INDEPENDENT = 70
"""The misfit counts as this many independent errors, however many points it has."""

_AVERAGES_OUT = 0.8
"""The share of real grains' misfit that is fluctuation, and so leaves the curve alone."""

_SURPRISE, _SURPRISE_OF_GRAINS = 2.4, 3.4
"""Standard deviations by which the data must contradict a prior before it widens."""

_CONTINUUM_EVIDENCE = 5.3
"""The logarithm of the Bayes factor at which data are as likely a continuum as real grains."""

# These five are of frictional spheres in particle simulations: see docs/method.md.
_CREEP = Prior(0.07, 0.025)
_MISALIGNMENT = Prior(0.087, 0.007)
_DILATION = Prior(0.25, 0.05)
_WALL_RELIEF = Prior(-0.6, 0.2)
"""The walls' drag over that of their friction, less one. Grains roll, and press on them less."""

_WALL_LAYER = Prior(0.08, 0.04)
"""The logarithm of the mean speed across the gap, over that of the grains at the wall."""

_OUTLINE, _EDGE_OF_VECTORS = 0.08, 0.3
"""How far the surface of real grains may lie from either: in diameters, and in cells."""

_ANY_OFFSET = 3.0
_ANY_WALL_FRICTION = Prior(0.2, 0.3)
_SURFACE_MOTION_ERROR = 0.02
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Weighed:
    """A run's evidence with its priors."""

    evidence: Evidence
    likelihood: Likelihood
    granular: float
    """The probability that these are real grains, and no continuum."""

    tests: dict[str, Prior]
    """What the data alone say of each input."""

    slipped: bool
    """Whether the data contradict one of the `SLIPS`."""


def weigh(
    problem: Problem, raw: Evidence, shapes: np.ndarray, granular: float, rough: bool
) -> Weighed:
    """Scale the `raw` residuals to unit variance, and add the priors that the data allow.

    No input is blamed for a change of the curve in `shapes`. A `rough` network needs one more
    standard deviation to overrule a prior, since training would then confirm its mistake.
    """
    evidence = raw.scaled((_INDEPENDENT / (Likelihood(raw, shapes).least_misfit() + 1e-12)) ** 0.5)
    ratio, error, _ = problem.seen.surface_motion
    if ratio > 2 * error:
        measured = Prior(np.log(ratio), np.hypot(error / ratio, _SURFACE_MOTION_ERROR))
        evidence = evidence.given(SURFACE_MOTION, measured, on=("velocity", "frame_interval"))
    likelihood = Likelihood(evidence, shapes)
    surprise = _SURPRISE + granular * (_SURPRISE_OF_GRAINS - _SURPRISE) + rough
    believed = _priors(problem, granular)
    priors = likelihood.relaxed(believed, (*INPUTS, "creep"), surprise, _least(problem))
    slipped = any(priors[name] != believed[name] for name in SLIPS)
    if slipped and believed["slope"].deviation:
        priors["slope"] = Prior(0.0, max(priors["slope"].deviation, HIDDEN_TILT))
    for name, prior in priors.items():
        evidence = evidence.given(name, prior)
    evidence = replace(evidence, along_curve=1 - granular * _AVERAGES_OUT)
    tests = {name: likelihood.tested(name, priors) for name in INPUTS}
    return Weighed(evidence, likelihood, granular, tests, slipped)


def chance_of_grains(problem: Problem, likelihood: Likelihood) -> float:
    """Data are taken for real grains unless they plainly show no creep and no misalignment."""
    kinds = _priors(problem, 0.0), _priors(problem, 1.0)
    undecided = _priors(problem, 0.5) | {SURFACE_OFFSET: kinds[1][SURFACE_OFFSET]}
    undecided = likelihood.relaxed(undecided, INPUTS, _SURPRISE, _least(problem))
    continuum, grains = (
        likelihood.log_evidence({name: kind[name] for name in _SIGNS_OF_GRAINS}, undecided)
        for kind in kinds
    )
    return float(expit(2 * (grains - continuum + _CONTINUUM_EVIDENCE)))


def _least(problem: Problem) -> dict[str, float]:
    """Walls cannot push the grains along."""
    declared = problem.unknowns.wall_friction
    return {
        "wall_drag": 0.0 if isinstance(declared, Unknown) else -declared / problem.seen.wall_gap
    }


def _priors(problem: Problem, granular: float) -> dict[str, Prior]:
    """For data that are real grains with the probability `granular`."""
    seen, stated, friction = problem.seen, problem.deviations, problem.unknowns.wall_friction

    def of_grains(prior: Prior, factor: float = 1.0, beside: float = _NEGLIGIBLE) -> Prior:
        mean, deviation = factor * prior.mean, factor * prior.deviation
        variance = granular * (deviation**2 + (1 - granular) * mean**2) + beside**2
        return Prior(granular * mean, variance**0.5)

    surface = _OUTLINE * seen.diameter if seen.outlined else _EDGE_OF_VECTORS * seen.region.spacing
    priors = {name: Prior(0.0, stated[name]) for name in ("slope", "frame_interval", "scale")}
    priors |= {
        "velocity": of_grains(_WALL_LAYER, seen.through_wall, stated["velocity"]),
        "creep": of_grains(_CREEP, float(creep_size(problem.constants))),
        "misalignment": of_grains(_MISALIGNMENT),
        "dilation": of_grains(_DILATION),
        # A loose top layer would pass for an offset. The weight above a point is known better.
        SURFACE_OFFSET: Prior(0, _ANY_OFFSET * (1 - granular) ** 2 + surface / seen.surface_doubt),
    }
    if WALL_FRICTION in problem.unknowns.coordinates.unknowns:
        return priors | {WALL_FRICTION: _ANY_WALL_FRICTION, "wall_drag": Prior(0.0, 0.0)}
    declared = np.hypot(stated["wall_friction"], friction * stated["wall_gap"]) / seen.wall_gap
    return priors | {"wall_drag": of_grains(_WALL_RELIEF, friction / seen.wall_gap, declared)}
