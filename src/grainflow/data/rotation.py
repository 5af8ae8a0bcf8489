"""Finds a drum from the grains in it: most of them turn rigidly with it."""

import numpy as np
import xarray as xr
from scipy import ndimage

from grainflow.apparatus.drum import Drum
from grainflow.data.layout import COVER, positions, valid
from grainflow.data.region import evenly
from grainflow.physics.fields import length
from grainflow.tuning import TUNING

_TUNING = TUNING.drum
_REFINEMENTS = 10


def vectors_of(flow: xr.Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The places and velocities of an even sample, each as (2, n)."""
    chosen = np.flatnonzero(valid(flow))
    chosen = chosen[evenly(len(chosen), _TUNING.vectors)]
    velocity = np.array([flow[name].values.flat[chosen] for name in "uv"], float)
    return positions(flow["u"], chosen)[:2].astype(float), velocity


def fit_rotation(places: np.ndarray, velocity: np.ndarray) -> Drum:
    """u = omega x (r - axis), by least squares. Its radius is left at 0."""
    centre, drift = places.mean(1), velocity.mean(1)
    (x, y), (u, v) = places - centre[:, None], velocity
    rate = float((x * v - y * u).sum() / (x**2 + y**2).sum()) or np.finfo(np.float32).tiny
    return Drum(float(centre[0] - drift[1] / rate), float(centre[1] + drift[0] / rate), 0.0, rate)


def find_rotation(places: np.ndarray, velocity: np.ndarray) -> Drum | None:
    """The rigid rotation that the most vectors follow, if enough do (Rousseeuw 1984).

    It has the least trimmed squares: trials through small patches are refined on their best share.
    """
    kept = max(round(_TUNING.rigid_share * places.shape[1]), _TUNING.patch)

    def slip(drum: Drum) -> np.ndarray:
        return length(velocity - drum.velocity(places))

    def fitted(distance: np.ndarray, count: int) -> Drum:
        nearest = np.argsort(distance)[:count]
        return fit_rotation(places[:, nearest], velocity[:, nearest])

    def misfit(drum: Drum) -> float:
        """Over the spread of the rotation's own speeds, since a still backdrop is rigid too."""
        missed = slip(drum)
        nearest = np.argsort(missed)[:kept]
        spread = abs(drum.rate) * length(places[:, nearest].std(1))
        return float((missed[nearest].mean() + np.finfo(np.float32).tiny) / spread)

    seeds = places[:, evenly(places.shape[1], _TUNING.trials)].T
    trials = [fitted(length(places - seed[:, None]), kept // 2) for seed in seeds]
    for _ in range(_REFINEMENTS):
        trials = sorted((fitted(slip(drum), kept) for drum in trials), key=misfit)
        trials = trials[: len(trials) // 2 + 1]
    drum = trials[0]
    if (
        drum.distance(*places).min() > np.ptp(places, 1).max()
        or misfit(drum) > _TUNING.rigid_misfit
    ):
        return None
    for _ in range(_REFINEMENTS):  # all that turn as rigidly as those did pin the axis better
        missed = slip(drum)
        alike = missed <= _TUNING.alike * np.quantile(missed, _TUNING.rigid_share)
        drum = fitted(missed, max(int(alike.sum()), kept))
    return drum


def find_radius(mean: xr.Dataset, drum: Drum) -> float:
    """Where circles about the axis stop crossing both the bed and the air.

    Beyond it they lie in neither, or all in a rim that turns too.
    """
    cover = mean[COVER].values[0]
    distance = drum.distance(mean["x"].values, mean["y"].values[:, None])
    step = max(float(np.abs(np.diff(mean[axis].values)).max()) for axis in "xy")
    ring = (distance / step).astype(int).ravel()
    share = np.bincount(ring, cover.ravel()) / np.maximum(np.bincount(ring), 1)
    mixed = np.minimum(share, 1 - share)
    # A camera that sees only the bed leaves its outer circles no air, so the last drop counts.
    before = ndimage.maximum_filter1d(mixed, _TUNING.rim_cells, origin=(_TUNING.rim_cells - 1) // 2)
    left = mixed - before / 2
    ends = np.flatnonzero((left[:-1] > 0) & (left[1:] <= 0) & (before[1:] > _TUNING.least_fill))
    if not len(ends):
        return float(distance[cover > 0.5].max()) + step / 2
    end = ends[-1]
    return float(end + 0.5 + left[end] / (left[end] - left[end + 1])) * step


def bed_of(mean: xr.Dataset, drum: Drum) -> np.ndarray:
    """(y, x): the cells inside the drum, less any that grains apart from the bed cover."""
    within = drum.distance(mean["x"].values, mean["y"].values[:, None]) < drum.radius
    patches = np.zeros(within.shape, np.int32)
    core = ndimage.binary_opening(within & mean["grains"].values[0], np.ones((3, 3)))
    ndimage.label(core, output=patches)
    largest = 1 + np.bincount(patches.ravel(), minlength=2)[1:].argmax()
    return within & np.asarray(ndimage.binary_dilation(patches == largest, np.ones((5, 5))))


def tilt_of(occupancy: xr.DataArray, drum: Drum) -> np.ndarray:
    """In each frame, the angle of the bed's centre about the axis, less its mean, in radians."""
    x, y = occupancy["x"].values - drum.x, occupancy["y"].values[:, None] - drum.y
    centres = (occupancy.values * (x + 1j * y)).sum((1, 2))
    return np.angle(centres / centres.mean())
