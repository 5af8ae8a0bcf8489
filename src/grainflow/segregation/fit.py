"""`fit_segregation`: a closure's coefficients from measured profiles, or from a heap's deposit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import xarray as xr

from grainflow.data.layout import fingerprint
from grainflow.errors import InputError
from grainflow.io.inputs import inputs_of
from grainflow.keywords import SegregationKeywords
from grainflow.physics.closures import Closure
from grainflow.physics.parameters import Unknown
from grainflow.segregation.classical import solve_classically
from grainflow.segregation.estimation import estimate
from grainflow.segregation.measured import Measured, read_measured
from grainflow.segregation.prediction import result_of
from grainflow.segregation.problem import SegregationProblem, problem_of
from grainflow.segregation.result import SegregationResult
from grainflow.segregation.settings import SegregationSettings, settings_of
from grainflow.settings import assignments, key, refuse_settings
from grainflow.solvers.marching import at_heights, cells_for, centres, march
from grainflow.tuning import TUNING
from grainflow.uncertainty.verdicts import Check, judge

_TUNING = TUNING.segregation
RATIO = "segregation/diffusion"
_BOTH = ("segregation", "diffusion")
_FEED = "mean_large"
_NOT_FITTED = {
    ("sizes", "sieve"): "A fit is of two sizes. Give --d-large, --d-small and --mean-large",
    ("flow", "length"): "A fit is of a column, or of a heap's deposit. Describe one",
    ("until",): "A fit takes its times from the table's column t. Give them there",
    ("vary", "rsd_limit"): "A search needs the coefficients. Fit them first",
}


def fit_segregation(
    measured: Any, free: Sequence[str] = (), **settings: Unpack[SegregationKeywords]
) -> SegregationResult:
    """Fit a model's coefficients to measured profiles, or to the deposit of a heap.

    Parameters
    ----------
    measured
        A file or a mapping, with the columns z, c_large and, if transient, t. For a heap, x and
        c_large. Means over bins have z_low and z_high, or x_low and x_high.
    free
        The coefficients. By default the model's unknowns, or else its segregation and diffusion.
    **settings
        Those of `segregate`.
    """
    given = settings_of(settings)
    _refuse_other_problems(given)
    problem, reading, advice = problem_of(given), [], []
    rows, heap = read_measured(measured, problem.layer, reading), not problem.layer.CLOSED
    closure = _with_unknowns(problem.closure, free, given)
    times = rows.table.get("t")
    only_ratio = not heap and times is None and set(_BOTH) <= closure.unknowns.keys()
    if only_ratio:
        # With a diffusion of one, the segregation coefficient is the ratio.
        ratio = closure.segregation.start / closure.diffusion.start
        closure = closure.given({"segregation": _unknown(ratio), "diffusion": 1.0})
        advice.append(
            "A steady profile fixes only the ratio of segregation to diffusion. "
            "To tell them apart, measure profiles while the mixture is still separating."
        )
    problem = replace(problem, closure=closure, until=None if times is None else times.max())
    residuals, stated = _Misfit(problem, rows), problem.layer.mixture.mean_large
    # The model deposits what it is fed, so any other mean would go into the coefficients.
    found = estimate(
        residuals, closure.unknowns | ({_FEED: Unknown(stated, (0, 1))} if heap else {})
    )

    checks = [_misfit_check(residuals(found.values), heap)]
    if heap:
        checks.append(_feed_check(found.values[_FEED], stated))
        reading.append(
            f"The feed's share was fitted too: the deposit shows {found.values[_FEED]:.3f}, and "
            f"--mean-large is {stated:.3g}."
        )
    findings = judge(found, closure.unknowns, checks)
    if remedies := [check.remedy for check in checks if not check.passed]:
        advice = remedies
    elif any(finding.verdict != "identified" for finding in findings.values()):
        more = "measure the deposit in more bins" if heap else "add profiles from early times"
        advice.append(f"To narrow the intervals, {more}, or fit fewer coefficients.")
    shown = {name: RATIO if only_ratio and name == "segregation" else name for name in findings}
    fitted = _at(problem, found.values)
    result = result_of(fitted, given, solve_classically(fitted))
    points = xr.Dataset({name: ("point", column) for name, column in rows.table.items()})
    hidden = {*findings, *(_BOTH * only_ratio)}
    return replace(
        result,
        parameters={shown[name]: finding for name, finding in findings.items()},
        correlations={
            shown[a]: {shown[b]: value for b, value in row.items()}
            for a, row in found.correlations(list(findings)).items()
        },
        checks=checks,
        advice=advice,
        measured=points,
        reading=result.reading + reading,
        inputs=result.inputs + inputs_of({"measured": measured}),
        input_hash=fingerprint(points),
        settings={name: value for name, value in result.settings.items() if name not in hidden},
        timer=(lambda: None) if only_ratio else result.timer,
    )


class _Misfit:
    """The model's c less the measured one, in each row."""

    def __init__(self, problem: SegregationProblem, rows: Measured) -> None:
        self.problem, self.rows = problem, rows
        starts = {name: unknown.start for name, unknown in problem.closure.unknowns.items()}
        # A grid that followed the coefficients would put steps in their derivatives.
        self.cells = cells_for(problem.layer, problem.closure.at(starts))

    def __call__(self, values: Mapping[str, float]) -> np.ndarray:
        return self.rows.sample(self._solve(_at(self.problem, values))) - self.rows.table["c_large"]

    def _solve(self, problem: SegregationProblem) -> np.ndarray:
        """Means over equal cells of z, or of a deposit's x: (times, cells)."""
        if problem.steady:
            c = solve_classically(problem)[None]
            return (c[:, 1:] + c[:, :-1]) / 2
        if problem.layer.CLOSED:
            times = np.unique(self.rows.table["t"])
            return march(problem.layer, problem.closure, problem.start, times, self.cells)
        stops = -np.log1p(-centres(TUNING.profile_fit.deposit_cells))
        flowing = march(problem.layer, problem.closure, problem.start, stops, self.cells)
        return at_heights(flowing, np.zeros(1)).T


def _at(problem: SegregationProblem, values: Mapping[str, float]) -> SegregationProblem:
    closure = problem.closure.at({name: values[name] for name in problem.closure.unknowns})
    if (feed := values.get(_FEED)) is None:
        return replace(problem, closure=closure)
    layer = replace(problem.layer, mixture=replace(problem.layer.mixture, mean_large=feed))
    return replace(problem, closure=closure, layer=layer, start=lambda z: np.full(z.shape, feed))


def _refuse_other_problems(given: SegregationSettings) -> None:
    for names, remedy in _NOT_FITTED.items():
        refuse_settings(given, names, remedy)
    if given.solver != "classical":
        raise InputError("A fit uses the classical solver. Leave out --solver and --recipe.")


def _with_unknowns(closure: Closure, free: Sequence[str], given: SegregationSettings) -> Closure:
    names = [closure.spelled(name) for name in ([free] if isinstance(free, str) else free)]
    fixed = set(map(key, assignments("fix", given.fix)))
    names = names or list(closure.unknowns) or [name for name in _BOTH if name not in fixed]
    if not names:
        raise InputError("--fix leaves nothing to fit. Name a coefficient with --free.")
    return closure.given({name: _unknown(closure.parameters[name]) for name in names})


def _unknown(value: Any) -> Unknown:
    if isinstance(value, Unknown):
        return value
    if value <= 0:
        raise InputError("A coefficient to fit must start from a positive value.")
    return Unknown(value, (value / _TUNING.reach, value * _TUNING.reach))


def _misfit_check(left: np.ndarray, heap: bool) -> Check:
    suspects = (
        "this deposit. Check that x runs from the feed, and --heap-length"
        if heap
        else "these profiles. Check that z points up from the base, --mean-large and --initial"
    )
    return Check(
        "profiles",
        float(np.sqrt(max(np.mean(left**2) - np.mean(np.diff(left) ** 2) / 2, 0))),
        _TUNING.misfit,
        "RMS misfit in c beyond the scatter from point to point",
        f"The model does not follow {suspects}, or try another --model.",
    )


def _feed_check(fitted: float, stated: float) -> Check:
    return Check(
        "feed",
        abs(fitted - stated),
        TUNING.profile_fit.feed_gap,
        "difference between the share of large grains in the deposit and that in the feed",
        "The deposit does not hold what was fed. Check --mean-large, --heap-length, and that "
        "c_large is the large grains' share of the volume.",
    )
