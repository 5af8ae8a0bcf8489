"""Where the error of a fitted curve comes from."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from grainflow.physics.laws import Law
from grainflow.uncertainty.estimate import Estimate

SOURCES = {
    "scatter": "scatter between parts of the data",
    "parts_slope": "scatter of the surface's slope between parts of the record",
    "parts_speed": "scatter of the speed between parts of the record",
    "unseen": "parts of the curve that the data do not reach",
    "misfit": "stress that the model leaves unexplained",
    "method": "the method's floor",
    "bend": "the method's floor in the bend of the curve",
    "local_law": "how far real grains follow a local law",
    "grid": "the grid's smoothing of the shear",
    "thin_layers": "shear layers thinner than the grid",
    "silhouette": "the outline that the pictures show",
    "agitation": "the agitated grains at the top",
    "network": "the network's last change",
    "correction": "the correction of the inputs",
    "kept_inputs": "a correction of the inputs that is too faint to make",
    "hidden_tilt": "a tilt that another slip may hide",
    "underfit": "the network's error on the velocities",
    "recipe": "the gap between the network and the stress solve",
    "runs": "differences between the runs",
    "surface_offset": "the place of the free surface",
    "surface_pressure": "the pressure on the free surface",
    "surface_motion": "the measured motion of the free surface",
    "creep": "creep below mu_s",
    "misalignment": "misalignment of stress and strain rate",
    "dilation": "dilation",
    "wall_drag": "the side walls' drag",
    "wall_friction": "the side walls' fitted friction",
    "slope": "the camera's tilt",
    "frame_interval": "the time between fields",
    "velocity": "the scale of the velocities",
    "scale": "the length scale",
    "length_or_time": "the length scale, through I",
    "grain_diameter": "the grain diameter",
    "packing": "the packing",
    "velocity_bias": "the bias of the velocities",
    "lid_pressure": "the lid's pressure",
    "lid_stress": "the lid's shear stress",
    "own_level": "each run's own departure from the curve",
    "base_speed": "the speed at the base",
    "A": "the non-local amplitude",
}
_LEAST_SHARE = 1e-4


@dataclass(frozen=True)
class ErrorPart:
    """One source of error. The squares of the half-widths add up to those of the intervals."""

    source: str
    meaning: str
    share: float
    """Of the curve's variance, over the observed I."""

    curve: float
    """Its 95% half-width over mu, as a root mean square over the observed I."""

    parameters: dict[str, float]
    """Its 95% half-width in each."""


def itemise_errors(law: Law, estimate: Estimate, inertial: np.ndarray) -> list[ErrorPart]:
    """Largest first. `inertial` samples the I of the data."""
    names, at = list(law.unknowns), np.percentile(inertial, range(5, 100, 10))
    mu = np.asarray(law.at(estimate.values)(at)) + 1e-12

    def answers(values: Mapping[str, float]) -> np.ndarray:
        return np.append(np.asarray(law.at(values)(at)) / mu, [values[name] for name in names])

    widths = estimate.half_widths(answers)
    curves = {source: float(np.mean(width[: len(at)] ** 2)) for source, width in widths.items()}
    total = sum(curves.values())
    return [
        ErrorPart(
            source,
            SOURCES[source],
            variance / total,
            variance**0.5,
            dict(zip(names, widths[source][len(at) :].tolist(), strict=True)),
        )
        for source, variance in sorted(curves.items(), key=lambda item: -item[1])
        if variance > _LEAST_SHARE * total
    ]
