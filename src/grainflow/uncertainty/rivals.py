"""How each law fares on the same evidence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grainflow.physics.laws import LAWS, FreeForm, Law, MuI, name_of
from grainflow.uncertainty.evidence import Evidence
from grainflow.uncertainty.verdicts import Check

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
