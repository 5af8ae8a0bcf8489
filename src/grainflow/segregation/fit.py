"""`fit_segregation`: a closure's coefficients from measured profiles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import xarray as xr

from grainflow.data.layout import fingerprint
from grainflow.errors import InputError
from grainflow.io.inputs import inputs_of
from grainflow.io.profiles import columns_of
from grainflow.keywords import SegregationKeywords
from grainflow.physics.coordinates import Coordinates
from grainflow.physics.parameters import Unknown
from grainflow.segregation.classical import HEIGHTS, solve_classically
from grainflow.segregation.prediction import result_of
from grainflow.segregation.problem import SegregationProblem, problem_of
from grainflow.segregation.result import SegregationResult
from grainflow.segregation.settings import settings_of
from grainflow.settings import assignments, key
from grainflow.solvers.marching import at_heights, cells_for, march
from grainflow.tuning import TUNING
from grainflow.uncertainty.covariance import fit_with_errors
from grainflow.uncertainty.verdicts import Check, judge

type Columns = dict[str, np.ndarray]
_TUNING = TUNING.segregation
RATIO = "segregation/diffusion"
MAX_TIMES, MAX_ROWS = 5000, 5_000_000
_BOTH = ("segregation", "diffusion")
_ENDS = ("z_low", "z_high")


def fit_segregation(
    measured: Any, free: Sequence[str] = (), **settings: Unpack[SegregationKeywords]
) -> SegregationResult:
    """Fit a model's coefficients to measured profiles.

    Parameters
    ----------
    measured
        A file or a mapping, with the columns z, c_large and, if transient, t.
    free
        The coefficients. By default the model's unknowns, or else its segregation and diffusion.
    **settings
        Those of `segregate`.
    """
    given = settings_of(settings)
    problem = problem_of(given)
    if not problem.layer.CLOSED or given.solver != "classical" or given.until:
        raise InputError(
            "Profiles are fitted in a column, by the classical solver, and without --until."
        )
    dropped: list[str] = []
    table = columns_of(measured, dropped, ("c_large",), ("z", "z_low", "z_high", "t"))
    table = _check_table(_with_bins(table, problem.layer.height, dropped), problem)
    closure, advice = problem.closure, []
    names = [closure.spelled(name) for name in ([free] if isinstance(free, str) else free)]
    fixed = set(map(key, assignments("fix", given.fix)))
    names = names or list(closure.unknowns) or [name for name in _BOTH if name not in fixed]
    closure = closure.given({name: _unknown(closure.parameters[name]) for name in names})
    only_ratio = "t" not in table and set(_BOTH) <= closure.unknowns.keys()
    if only_ratio:
        # With a diffusion of one, the segregation coefficient is the ratio.
        ratio = closure.segregation.start / closure.diffusion.start
        closure = closure.given({"segregation": _unknown(ratio), "diffusion": 1.0})
        advice.append(
            "A steady profile fixes only the ratio of segregation to diffusion. "
            "To tell them apart, measure profiles while the mixture is still separating."
        )
    problem = replace(problem, closure=closure)
    order = np.lexsort((table["z"], table.get("t", 0 * table["z"])))
    table = {name: column[order] for name, column in table.items()}
    residuals = _Misfit(problem, table)
    blocks = np.arange(len(order)) * _TUNING.blocks // len(order)
    found = fit_with_errors(residuals, Coordinates.of(closure), blocks=blocks)

    left = residuals(found.values)
    fit = Check(
        "profiles",
        float(np.sqrt(max(np.mean(left**2) - np.mean(np.diff(left) ** 2) / 2, 0))),
        _TUNING.misfit,
        "RMS misfit in c beyond the scatter from point to point",
        "The model does not follow these profiles. Check that z points up from the base, "
        "--mean-large and --initial, or try another --model.",
    )
    findings = judge(found, found.unknowns, [fit])
    if not fit.passed:
        advice = [fit.remedy]
    elif any(finding.verdict != "identified" for finding in findings.values()):
        advice.append(
            "To narrow the intervals, add profiles from early times, or fit fewer coefficients."
        )
    shown = {name: RATIO if only_ratio and name == "segregation" else name for name in findings}
    fitted = replace(
        problem, closure=closure.at(found.values), until=table["t"].max() if "t" in table else None
    )
    result = result_of(fitted, given, solve_classically(fitted))
    points = xr.Dataset({name: ("point", column) for name, column in table.items()})
    hidden = {*findings, *(_BOTH * only_ratio)}
    return replace(
        result,
        parameters={shown[name]: finding for name, finding in findings.items()},
        correlations={
            shown[a]: {shown[b]: value for b, value in row.items()}
            for a, row in found.correlations(list(findings)).items()
        },
        checks=[fit],
        advice=advice,
        measured=points,
        reading=result.reading + dropped,
        inputs=result.inputs + inputs_of({"measured": measured}),
        input_hash=fingerprint(points),
        settings={name: value for name, value in result.settings.items() if name not in hidden},
        timer=(lambda: None) if only_ratio else result.timer,
    )


class _Misfit:
    def __init__(self, problem: SegregationProblem, table: Columns) -> None:
        self.problem, self.table = problem, table
        starts = {name: unknown.start for name, unknown in problem.closure.unknowns.items()}
        # A grid that followed the coefficients would put steps in their derivatives.
        self.cells = cells_for(problem.layer, problem.closure.at(starts))

    def __call__(self, values: Mapping[str, float]) -> np.ndarray:
        problem, table = self.problem, self.table
        closure = problem.closure.at(values)
        spans = np.array([table.get(end, table["z"]) for end in _ENDS]) / problem.layer.height
        if "t" not in table:
            rows, firsts = solve_classically(replace(problem, closure=closure))[None], [0]
        else:
            times, firsts = np.unique(table["t"], return_index=True)
            rows = march(problem.layer, closure, problem.start, times, self.cells)
        groups = zip(rows, np.split(spans, firsts[1:], axis=1), strict=True)
        return np.concatenate([self._sample(row, *span) for row, span in groups]) - table["c_large"]

    def _sample(self, row: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """c at points, or its mean over bins. A transient's `row` holds means over cells."""
        transient = "t" in self.table
        if "z_low" not in self.table:
            return at_heights(row[None], low)[0] if transient else np.interp(low, HEIGHTS, row)
        cells = row if transient else (row[1:] + row[:-1]) / 2
        faces, below = np.linspace(0, 1, len(cells) + 1), np.append(0, np.cumsum(cells))
        low, high = np.clip([low, high], 0, 1)
        return (np.interp(high, faces, below) - np.interp(low, faces, below)) / (
            len(cells) * (high - low)
        )


def _with_bins(table: Columns, height: float, notes: list[str]) -> Columns:
    """Rows are means over bins if they give their ends, or if even bins would tile the layer."""
    if set(_ENDS) <= table.keys():
        low, high = (table[end] for end in _ENDS)
        if not (np.maximum(low, 0) < np.minimum(high, height)).all():
            raise InputError("Each z_low must be below its z_high, between 0 and --height.")
        return table | {"z": (low + high) / 2}
    if "z" not in table or set(_ENDS) & table.keys():
        raise InputError("The measured table needs a column named z, or both z_low and z_high.")
    levels = np.unique(table["z"])
    count = round(height / np.diff(levels).min()) if len(levels) > 1 else 0
    if not len(levels) <= count <= 2 * len(levels):  # a sparse bin may have been left out
        return table
    half = height / (2 * count)
    if np.abs(levels % (2 * half) - half).max() > _TUNING.tiled * half:
        return table
    notes.append(f"The measured rows tile the layer, and are taken as means over {count} bins.")
    return table | {"z_low": table["z"] - half, "z_high": table["z"] + half}


def _unknown(value: Any) -> Unknown:
    if isinstance(value, Unknown):
        return value
    if value <= 0:
        raise InputError("A coefficient to fit must start from a positive value.")
    return Unknown(value, (value / _TUNING.reach, value * _TUNING.reach))


def _check_table(table: Columns, problem: SegregationProblem) -> Columns:
    z, c, height = table["z"], table["c_large"], problem.layer.height
    if not 5 <= len(z) <= MAX_ROWS or len(np.unique(table.get("t", 0))) > MAX_TIMES:
        raise InputError(f"Give 5 to {MAX_ROWS:,} measured points, at up to {MAX_TIMES:,} times.")
    if z.min() < -0.01 * height or z.max() > 1.01 * height:
        raise InputError(
            f"The measured z runs from {z.min():g} to {z.max():g} m, outside 0 to --height."
        )
    if c.min() < -0.25 or c.max() > 1.25:
        raise InputError(
            f"The measured c_large reaches {max(c, key=abs):g}. Give fractions from 0 to 1."
        )
    if "t" in table and not 0 <= table["t"].min() <= table["t"].max() > 0:
        raise InputError("The measured t counts seconds from the start, and some must be positive.")
    return table
