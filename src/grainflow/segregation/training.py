"""Runs the PINN that suits a problem."""

from collections.abc import Iterator

import jax
import numpy as np

from grainflow.errors import InputError
from grainflow.physics.mixture import Blend
from grainflow.pinn.loop import train
from grainflow.progress import Watcher
from grainflow.segregation.problem import SegregationProblem
from grainflow.segregation.settings import SegregationSettings
from grainflow.tuning import TUNING


def solve_by_pinn(
    problem: SegregationProblem, given: SegregationSettings, watch: Watcher | None
) -> Iterator[tuple[np.ndarray, list[dict[str, float]]]]:
    """c on the classical solver's points, and the history of training, with rising effort."""
    blend = isinstance(problem.layer.mixture, Blend)
    if problem.layer.chute_length or (blend and (given.recipe == "paper" or not problem.steady)):
        raise InputError(
            "The PINN solves no chute, and over two sizes only in a steady column with --recipe "
            "fast. Use --solver classical."
        )
    if given.recipe == "paper":
        from grainflow.segregation.paper import plan_published

        if not problem.steady:
            raise InputError("The paper's recipe solves steady columns only. Use --recipe fast.")
        plans, double = [plan_published(problem, given.seed, given.steps)], False
    elif problem.steady:
        from grainflow.segregation.steady_pinn import plan_steady

        plans, double = [plan_steady(problem, given.seed)], True
    else:
        from grainflow.segregation.marching_pinn import plan_marching

        efforts = TUNING.segregation_networks.efforts
        plans, double = (plan_marching(problem, given.seed, *one) for one in efforts), False
    for plan in plans:
        with jax.enable_x64(double):
            training = train(plan, given.seed, watch=watch)
        yield np.asarray(training.review.findings, float), training.history
