"""Runs the PINN that suits a problem."""

import jax
import numpy as np

from grainflow.errors import InputError
from grainflow.pinn.loop import train
from grainflow.progress import Watcher
from grainflow.segregation.problem import Problem
from grainflow.segregation.settings import Settings


def solve_by_pinn(
    problem: Problem, given: Settings, watch: Watcher | None
) -> tuple[np.ndarray, list[dict[str, float]]]:
    """c on the classical solver's points, and the history of training."""
    if given.recipe == "paper":
        from grainflow.segregation.paper import paper_recipe

        if not problem.steady:
            raise InputError("The paper's recipe solves steady columns only. Use --recipe fast.")
        recipe, double = paper_recipe(problem, given.seed, given.steps), False
    elif problem.steady:
        from grainflow.segregation.steady_pinn import steady_recipe

        recipe, double = steady_recipe(problem, given.seed), True
    else:
        from grainflow.segregation.marching_pinn import marching_recipe

        recipe, double = marching_recipe(problem, given.seed), False
    with jax.enable_x64(double):
        training = train(recipe, given.seed, watch=watch)
    return np.asarray(training.review.findings, float), training.history
