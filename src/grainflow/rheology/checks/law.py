"""Checks on how well the fitted law explains one flow."""

from collections.abc import Iterator

from grainflow.rheology.network.recipe import TrainedRun
from grainflow.tuning import TUNING
from grainflow.uncertainty.verdicts import Check

_LIMITS = TUNING.checks


def check_law(run: TrainedRun) -> Iterator[Check]:
    solution, observations = run.solution, run.solution.problem.observations
    yield Check(
        "withheld velocities",
        run.unexplained_velocity,
        _LIMITS.withheld_velocities,
        "error beyond the noise on vectors withheld from training, over the typical speed",
        f"The nearest flow that obeys the law misses the velocities by "
        f"{run.unexplained_velocity:.0%} beyond their noise.",
    )
    yield Check(
        "force balance",
        run.imbalance,
        _LIMITS.force_balance,
        "force that the network leaves unbalanced in flowing grains, over their weight",
        f"The law's stress leaves {run.imbalance:.0%} of the grains' weight unbalanced.",
    )
    yield Check(
        "law",
        solution.unexplained_stress,
        _LIMITS.law,
        "stress that the law misses, over mu p, at the 90th percentile of flowing grains",
        f"The law misses the stress by over {solution.unexplained_stress:.0%} in a tenth of "
        "the flow, so friction is not a function of I alone here.",
    )
    tension = float((solution.gather("stress.p") < -_LIMITS.least_tension).mean())
    yield Check(
        "tension",
        tension,
        _LIMITS.tension,
        "share of the grains that would have to pull on each other",
        f"{tension:.0%} of the grains would have to pull on each other."
        + " Their free surface is beneath them: check --y-axis." * observations.overhanging,
    )
