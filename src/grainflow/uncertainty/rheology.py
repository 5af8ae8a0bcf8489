"""A fitted law with its band, and how other laws fare on the same evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from grainflow.physics.laws import LAWS, FreeForm, Law, MuI, name_of
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.evidence import Evidence
from grainflow.uncertainty.verdicts import Check, Finding

CURVE = np.append(0, np.geomspace(1e-4, 10, 301))
_SLACK = 0.005
"""The free-form curve's straight pieces miss a smooth law by up to this share."""


@dataclass(frozen=True)
class Rival:
    """One law's best fit. It is `consistent` if it stays inside the free-form curve's band."""

    law: str
    values: dict[str, float]
    misfit: float
    """Sum of squares, over the least of any law."""

    departure: float
    """Largest gap to the free-form curve, as a share of mu."""

    excess: float
    """The same, beyond the free-form curve's band."""

    consistent: bool
    objection: str | None


def curve_of(law: Law, estimate: Estimate, visited: Sequence[float]) -> xr.Dataset:
    """mu(I) with its 95% band. `observed` is 0 where the curve is extrapolated."""
    mu = np.asarray(law.at(estimate.values)(CURVE), float)
    reach = estimate.half_width(lambda values: np.asarray(law.at(values)(CURVE)))
    observed = (visited[0] <= CURVE) & (visited[1] >= CURVE)
    columns = {
        "mu": mu,
        "low": np.maximum(mu - reach, 0),
        "high": mu + reach,
        "observed": 1 * observed,
    }
    return xr.Dataset({name: ("I", column) for name, column in columns.items()}, {"I": CURVE})


def rivals_of(law: Law, evidence: Evidence, bulk: Sequence[float]) -> list[Rival]:
    """Compares laws over the range `bulk` of I. Fixed parameters stay fixed in like laws."""
    inertial = np.linspace(bulk[0], bulk[1], 30)
    # A handful of points leaves the free-form curve no band, and mu(I) stands in for it.
    free = FreeForm() if len(evidence.offset) >= 2 * len(FreeForm.NODES) else MuI()
    neutral = evidence.estimate(free)
    reference = free.at(neutral.values)(inertial)
    band = neutral.half_width(lambda values: free.at(values)(inertial))
    candidates = {name: kind() for name, kind in LAWS.items()} | {name_of(law): law}
    fits = []
    for name, rival in candidates.items():
        if rival.parameters.keys() == law.parameters.keys():
            rival = rival.at(law.parameters)
        values = neutral.values if rival == free else evidence.best_fit(rival)
        fits.append((name, rival.at(values), np.sum(evidence.residuals(rival, values) ** 2)))
    least = min(misfit for *_, misfit in fits) + 1e-30
    rivals = []
    for name, fitted, misfit in fits:
        gap, objection = np.abs(fitted(inertial) - reference), fitted.objection()
        departure, excess = (float(max((g / reference).max(), 0)) for g in (gap, gap - band))
        consistent = not (excess > _SLACK or objection)
        rivals.append(
            Rival(
                name,
                fitted.parameters,
                float(misfit / least),
                departure,
                excess,
                consistent,
                objection,
            )
        )
    return rivals


def shape_check(law: Law, rivals: Sequence[Rival]) -> Check:
    return Check(
        "shape of the law",
        next(rival.excess for rival in rivals if rival.law == name_of(law)),
        0.02,
        "how far the law strays beyond the free-form curve's band, as a share of mu",
        "This law does not follow the data, or a fixed parameter is wrong. Choose another --law.",
    )


def applicability(law: Law) -> list[Check]:
    objection = law.objection()
    return [Check("law applies", 1, 0, objection, "Choose another --law.")] if objection else []


def advice_on(
    findings: dict[str, Finding], checks: Sequence[Check], visited: Sequence[float]
) -> list[str]:
    """What would help, for whatever is not identified."""
    if failed := [check for check in checks if not check.passed]:
        return [f"Failed check, {check.name}: {check.remedy}" for check in failed]
    loose = [
        name for name, found in findings.items() if found.verdict in ("weak", "not identified")
    ]
    advice = []
    if saturating := [name for name in loose if name in ("mu_2", "I0")]:
        remedy = "Add faster flow or larger grains, which raise I"
        if "I0" in loose:
            remedy += ", or fix I0 from another measurement (--fix I0=...)"
        advice.append(
            f"The data reach I = {visited[1]:.2g}, which fixes the curve up to there but not where "
            f"it levels off, and so not {' or '.join(saturating)}. Quote the curve. {remedy}."
        )
    if "wall_friction" in loose:
        advice.append(
            "Side walls matter little here. Use a narrower gap, or measure their friction."
        )
    if others := [name for name in loose if name not in (*saturating, "wall_friction")]:
        advice.append(
            f"To narrow {', '.join(others)}, add data over a wider range of I than "
            f"{visited[0]:.2g} to {visited[1]:.2g}, lower the noise, or fix other parameters."
        )
    return advice
