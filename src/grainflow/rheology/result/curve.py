"""A fitted law with its band, and what would narrow it."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from grainflow.physics.laws import Law
from grainflow.uncertainty.estimate import Estimate
from grainflow.uncertainty.verdicts import Check, Finding

CURVE = np.append(0, np.geomspace(1e-4, 10, 301))


def tabulate_curve(law: Law, estimate: Estimate, visited: Sequence[float]) -> xr.Dataset:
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


def advise(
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
        advice.append("To narrow wall_friction, add a run at a much narrower or wider gap.")
    if others := [name for name in loose if name not in (*saturating, "wall_friction")]:
        advice.append(
            f"To narrow {', '.join(others)}, add data over a wider range of I than "
            f"{visited[0]:.2g} to {visited[1]:.2g}, lower the noise, or fix other parameters."
        )
    return advice
