"""The default recipe: a small mixed-form PINN, with a stress solve after each stage."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from grainflow.arrays import single
from grainflow.physics.fields import Fields, length
from grainflow.pinn.mlp import MLP, random_mlp, widened
from grainflow.pinn.optimisers.soap import Soap
from grainflow.pinn.plan import Review, TrainingPlan, warmed_decay
from grainflow.rheology.checks.velocities import check_setting
from grainflow.rheology.departures import Departures
from grainflow.rheology.network.batches import Batches
from grainflow.rheology.network.loss import Context, MixedFormLoss
from grainflow.rheology.network.model import Scaling, Trainable
from grainflow.rheology.network.recipe import Recipe, TrainedRun
from grainflow.rheology.options import Options
from grainflow.rheology.problem import RheologyProblem
from grainflow.rheology.stress.solve import StressSolution, is_settled, solve_stress
from grainflow.tuning import TUNING

_TUNING = TUNING.network
_SPREAD_OF_FORMAT_1 = 0.5


def _plan(problem: RheologyProblem, options: Options) -> TrainingPlan:
    observations, unknowns = problem.observations, problem.unknowns
    random = np.random.default_rng([options.seed, 1])
    order, (one_in, most) = random.permutation(observations.points.shape[1]), _TUNING.withheld
    withheld, kept = np.split(order, [np.clip(len(order) // one_in, 1, most)])
    scaling = _choose_scaling(observations.points[:, kept], observations.speed)
    ends = len(observations.points), len(scaling.amplitude)

    def draw(width: int) -> MLP:
        return random_mlp(random, ends, width, _TUNING.depth, _TUNING.gains, _TUNING.bias_spread)

    uncertainty = single(observations.surface_uncertainty)
    stages = zip(_TUNING.stage_steps, _TUNING.stage_rates, strict=True)
    return TrainingPlan(
        model=Trainable(draw(_TUNING.width), unknowns.encode()),
        residuals=MixedFormLoss(unknowns),
        context=Context(problem.conditions, scaling, uncertainty, Departures()),
        sample=Batches(observations, np.sort(kept)),
        optimiser=Soap(),
        stages=[warmed_decay(*stage) for stage in stages],
        review=partial(_review, problem, scaling, withheld, draw),
        hold=_hold_departures,
        estimates=lambda model: unknowns.report(model.free),
    )


def _choose_scaling(points: np.ndarray, speed: float) -> Scaling:
    spread = points.std(1, keepdims=True, dtype=float)
    varies = spread > 1e-6  # the time of a steady flow does not
    stretch = np.divide(_TUNING.input_spread, spread, out=np.zeros((3, 1)), where=varies)
    p, tau = _TUNING.pressure_amplitude, _TUNING.stress_amplitude
    amplitude = Fields.of(u=speed, v=speed, p=p, tau_xx=tau, tau_xy=tau).stacked[:, None]
    return Scaling(single(points.mean(1, keepdims=True)), single(stretch), single(amplitude))


def _review(
    problem: RheologyProblem,
    scaling: Scaling,
    withheld: np.ndarray,
    draw: Callable[[int], MLP],
    model: Trainable,
    stage: int,
    departures: Mapping[str, float],
) -> Review:
    """Solve for the stress. The next stage holds the law and the departures that this finds."""
    trained_with = problem.unknowns.decode(model.free) | dict(departures)
    solution = solve_stress(problem, model.network, scaling, trained_with, rough=stage == 0)
    imbalance = solution.typical(length(solution.gather("imbalance")))
    run = TrainedRun(model.network, scaling, solution, trained_with, withheld, imbalance)
    grow = stage > 0 and _is_too_small(model.network, solution)
    network = widened(model.network, draw(_TUNING.grown_width)) if grow else model.network
    misdescribed = not (solution.idle or all(check.passed for check in check_setting(run)))
    done = misdescribed or (not grow and _is_trained(run, stage))
    model = Trainable(network, problem.unknowns.encode(solution.values))
    return Review(model, done, run, Departures.among(solution.values)._asdict())


def _is_trained(run: TrainedRun, stage: int) -> bool:
    """Whether a further stage would leave the answer as it is."""
    solution = run.solution
    hopeless = solution.idle or solution.unexplained_stress > TUNING.checks.law
    # A surface that only the vectors show moves into its place slowly, and takes a stage more.
    placed = stage > (0 if solution.problem.observations.outlined else 1)
    return (stage > 0 and hopeless) or (placed and is_settled(solution, run.trained_with))


def _is_too_small(network: MLP, solution: StressSolution) -> bool:
    """Real grains' misfit is their own, and a larger network would only follow their jostling."""
    missed = solution.unexplained_stress > _TUNING.intricate
    continuum = solution.posterior.granular < 1 - TUNING.grains.unlikely
    return missed and continuum and len(network.first) < _TUNING.grown_width


def _hold_departures(context: Context, held: Mapping[str, float]) -> Context:
    return context._replace(departures=Departures(*map(single, Departures.among(held))))


def _migrate(arrays: list[np.ndarray]) -> list[np.ndarray]:
    """The first layer makes up for the stretch of its inputs."""
    arrays[0][:, :-1] *= _SPREAD_OF_FORMAT_1 / _TUNING.input_spread
    return arrays


RECIPE = Recipe(
    plan=_plan,
    # Data that the law cannot explain need not settle, and that is an answer.
    converged=lambda settled, explained: settled or not explained,
    remedy="Its last stage still moved the curve by more than the data's own error allows. "
    "Add frames, or fix a parameter that is known.",
    report=lambda estimate, _: estimate,
    correct=lambda correction: correction,
    velocity_gain=lambda run: float(np.exp(run.solution.values["velocity"])),
    level_per_misfit=0.0,
    migrate=_migrate,
)
