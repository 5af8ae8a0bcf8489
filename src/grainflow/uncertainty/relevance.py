"""What the data say of each nuisance, whatever the friction curve, and priors that yield to it."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from grainflow.tuning import TUNING
from grainflow.uncertainty.curve_residuals import EXACT, CurveResiduals, Prior

_TUNING = TUNING.slips
_VAGUE = 10.0
"""The deviation of a prior that says nothing."""


class Likelihood:
    """The Gaussian likelihood of the nuisances, with the curve free to take any of `shapes`."""

    def __init__(self, residuals: CurveResiduals, shapes: np.ndarray) -> None:
        """`shapes` has a column of mu at `residuals.inertial` for each."""
        self.names = list(residuals.nuisances)
        curves = residuals.on_curve @ shapes
        columns = np.column_stack([*residuals.nuisances.values(), residuals.offset])
        columns -= curves @ np.linalg.lstsq(curves, columns, 1e-4)[0]
        self._columns, self._offset = columns[:, :-1], columns[:, -1]
        self._precision = self._columns.T @ self._columns
        self._score = -self._columns.T @ self._offset

    def least_misfit(self) -> float:
        """The sum of squares with every nuisance free."""
        best = np.linalg.lstsq(self._columns, -self._offset, 1e-6)[0]
        return float(np.sum((self._offset + self._columns @ best) ** 2))

    def free_estimate(
        self, names: Sequence[str], priors: Mapping[str, Prior]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The mean and covariance of the named nuisances, when only the others keep a prior.

        S = (N^T N + P)^-1,        mean = m + S N^T (-r_0 - N m)

        N and r_0 have the curve projected out, and the priors have means m and precision P.
        """
        vague = {name: Prior(priors[name].mean, _VAGUE) for name in names}
        mean, deviation = np.transpose([{**priors, **vague}[name] for name in self.names])
        deviation = np.maximum(deviation, EXACT)
        widths = np.outer(deviation, deviation)
        covariance = np.linalg.inv(self._precision * widths + np.eye(len(mean))) * widths
        found = mean + covariance @ (self._score - self._precision @ mean)
        chosen = [self.names.index(name) for name in names]
        return found[chosen], covariance[np.ix_(chosen, chosen)]

    def test(self, name: str, priors: Mapping[str, Prior]) -> Prior:
        """What the data alone say of one nuisance."""
        mean, covariance = self.free_estimate([name], priors)
        return Prior(mean.item(), covariance.item() ** 0.5)

    def widen_priors(
        self,
        priors: Mapping[str, Prior],
        names: Collection[str],
        surprise: float,
        least: Mapping[str, float],
    ) -> dict[str, Prior]:
        """Automatic relevance determination (MacKay 1992): each prior widens to meet the data.

            variance = max(variance, widening^2 (gap^2 - (surprise * the data's own error)^2))

        The most contradicted widens first, with every rival that explains the data nearly as well,
        so that the interval covers them all. The rest are then tested again. What the data say
        beyond the `least` that a nuisance can be does not count.
        """
        widened, left = dict(priors), list(names)
        while left:
            found = {name: self.test(name, widened) for name in left}
            gaps = {
                k: max(v.mean, least.get(k, -np.inf)) - priors[k].mean for k, v in found.items()
            }
            squares = {name: (gaps[name] / found[name].deviation) ** 2 for name in left}
            squares = {
                name: square * (abs(gaps[name]) > _TUNING.within_prior * priors[name].deviation)
                for name, square in squares.items()
            }
            bar = max(surprise**2, max(squares.values()) - _TUNING.rival)
            if not (chosen := [name for name in left if squares[name] > bar]):
                break
            for name in chosen:
                excess = (
                    _TUNING.widening * found[name].deviation * (squares[name] - surprise**2) ** 0.5
                )
                widened[name] = Prior(priors[name].mean, max(priors[name].deviation, excess))
                left.remove(name)
        return widened

    def log_evidence(self, tested: Mapping[str, Prior], others: Mapping[str, Prior]) -> float:
        """The marginal likelihood of the `tested` priors, but for a constant."""
        found, covariance = self.free_estimate(list(tested), others)
        mean, deviation = np.transpose(list(tested.values()))
        covariance, gap = covariance + np.diag(deviation**2), found - mean
        return -float(gap @ np.linalg.solve(covariance, gap) + np.linalg.slogdet(covariance)[1]) / 2
