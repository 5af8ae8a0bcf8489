"""How each law fares on the same residuals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from grainflow.physics.laws import Law, MuI, known_laws, name_of
from grainflow.physics.laws.free_form import FreeForm
from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import CurveResiduals
from grainflow.uncertainty.verdicts import Check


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


def compare_laws(law: Law, residuals: CurveResiduals, bulk: Sequence[float]) -> list[Rival]:
    """Compares laws over the range `bulk` of I. Fixed parameters stay fixed in like laws."""
    inertial = np.linspace(bulk[0], bulk[1], 30)
    # A handful of points leaves the free-form curve no band, and mu(I) stands in for it.
    free = FreeForm() if len(residuals.offset) >= 2 * len(FreeForm.NODES) else MuI()
    neutral = residuals.estimate(free)
    reference = free.at(neutral.values)(inertial)
    band = neutral.half_width(lambda values: free.at(values)(inertial))
    candidates = {name_of(kind().local): kind().local for kind in known_laws().values()}
    candidates |= {name_of(law): law}
    fits = []
    for name, rival in candidates.items():
        if rival.parameters.keys() == law.parameters.keys():
            rival = rival.at(law.parameters)
        values = neutral.values if rival == free else residuals.minimise(rival)
        fits.append((name, rival.at(values), np.sum(residuals.evaluate(rival, values) ** 2)))
    least = min(misfit for *_, misfit in fits) + 1e-30
    rivals = []
    for name, fitted, misfit in fits:
        gap, objection = np.abs(fitted(inertial) - reference), fitted.objection()
        departure, excess = (float(max((g / reference).max(), 0)) for g in (gap, gap - band))
        consistent = not (excess > TUNING.checks.rival_slack or objection)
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


def check_shape(law: Law, rivals: Sequence[Rival]) -> Check:
    return Check(
        "shape of the law",
        next(rival.excess for rival in rivals if rival.law == name_of(law)),
        TUNING.checks.shape,
        "how far the law strays beyond the free-form curve's band, as a share of mu",
        "This law does not follow the data, or a fixed parameter is wrong. Choose another --law.",
    )


def check_applicability(law: Law) -> list[Check]:
    objection = law.objection()
    return [Check("law applies", 1, 0, objection, "Choose another --law.")] if objection else []
