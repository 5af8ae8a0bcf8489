"""--drum: from the frames of a turning drum to its mean flow, with its axis, radius and rate."""

import math

import numpy as np
import xarray as xr

from grainflow.apparatus.drum import ATTRIBUTES, Drum, drum_of
from grainflow.data import layout, rotation, steady
from grainflow.data.surface import with_surface_from_mask
from grainflow.data.tracks import pool_tracers
from grainflow.errors import InputError
from grainflow.io.description import Description
from grainflow.io.exclusion import without
from grainflow.tuning import TUNING

_TUNING = TUNING.drum
_STATED = "drum_axis", "drum_radius", "drum_rate"
_RPM = 60 / (2 * math.pi)


def is_drum(description: Description) -> bool:
    return bool(description.given.drum) or _states_drum(description)


def _states_drum(description: Description) -> bool:
    return any(getattr(description.given, name) is not None for name in _STATED)


def stored_drum(description: Description, metres: float) -> dict[str, float]:
    """The attributes with which a converted flow states its drum, unless that is denied."""
    stored = description.flow.attrs
    if description.given.drum is False or not drum_of(stored) or metres != 1:
        return {}
    return {name: float(stored[name]) for name in (*ATTRIBUTES, *steady.SCATTER) if name in stored}


def as_drum(flow: xr.Dataset, description: Description) -> xr.Dataset:
    """`flow` is calibrated. One that is already a drum's mean flow keeps what nobody restates."""
    if "drum_rate" in flow.attrs and not (_states_drum(description) or description.given.mask):
        return flow
    source = layout.source_of(flow)
    flow = flow if layout.is_gridded(flow) else pool_tracers(flow)
    occupancy = steady.occupancy_of(flow)
    frames = steady.without_empty_frames(flow.assign(occupancy=occupancy))
    frames.encoding["source"] = source
    mean = steady.time_mean(frames, frames["occupancy"])
    drum = _place_drum(mean, description)
    bed = rotation.bed_of(mean, drum)
    mean = without(mean, ~bed).assign({layout.COVER: mean[layout.COVER] * bed})
    if frames.sizes["t"] > 1:
        scatter = _scatter_about(mean, frames, frames["occupancy"] * bed, drum, source)
        mean.attrs |= dict(zip(steady.SCATTER, scatter, strict=True))
    mean.attrs |= dict(zip(ATTRIBUTES, drum, strict=True))
    mean.encoding["source"] = source
    if frames.sizes["t"] == 1 and "surface_x" in flow.variables:
        mean = mean.assign({name: flow[name] for name in flow if str(name).startswith("surface_")})
    else:
        mean = with_surface_from_mask(mean)
    return mean if layout.COVER in flow else mean.drop_vars(layout.COVER)


def _place_drum(mean: xr.Dataset, description: Description) -> Drum:
    """As stated, where the grains bear that out, and otherwise as they show."""
    source, given = layout.source_of(mean), description.given
    if layout.valid(mean).sum() < _TUNING.least_vectors:
        raise InputError(
            f"{source} has fewer than {_TUNING.least_vectors} places with a vector in most "
            "frames. Use a finer grid, and frames of the steady flow only."
        )
    places, velocity = rotation.vectors_of(mean)
    found = rotation.find_rotation(places, velocity)
    if not (found or (given.drum_axis is not None and given.drum_rate is not None)):
        raise InputError(
            f"No part of {source} turns rigidly, as the bed of a drum does. If it is a drum, give "
            "--drum-axis, --drum-rate and --drum-radius. If not, leave out --drum."
        )
    drum = shown = found or rotation.fit_rotation(places, velocity)
    if given.drum_axis is not None:
        x, y = _axis_of(description)
        drum = drum._replace(x=x, y=y)
    if given.drum_rate is not None:
        drum = drum._replace(rate=math.copysign(description.number("drum_rate"), shown.rate))
    if found:
        _refuse_contradiction(drum, found, found.distance(*places).max(), source)
    radius = description.number("drum_radius") or rotation.find_radius(mean, drum)
    if np.mean(drum.distance(*places) < radius) < _TUNING.least_inside:
        raise InputError(
            f"Much of {source} lies outside a drum of radius {radius:.3g} about ({drum.x:.4g}, "
            f"{drum.y:.4g}). Check --drum-radius and --drum-axis, and mask all but the grains."
        )
    return drum._replace(radius=radius)


def _axis_of(description: Description) -> list[float]:
    typed = description.given.drum_axis
    parts = typed.split(":") if isinstance(typed, str) else np.ravel(typed or ()).tolist()
    if len(parts) != 2:
        raise InputError(f"--drum-axis takes X:Y, such as 263px:249px or 0:0, not {typed!r}.")
    return [description.position(part, "--drum-axis") for part in parts]


def _refuse_contradiction(stated: Drum, found: Drum, reach: float, source: str) -> None:
    if abs(stated.rate / found.rate - 1) > _TUNING.tolerance:
        raise InputError(
            f"The bed of {source} turns at {abs(found.rate):.3g} rad/s "
            f"({abs(found.rate) * _RPM:.3g} rpm), and --drum-rate is {abs(stated.rate):.3g} rad/s. "
            "Check that, and the camera's rate. If both are right the bed slips: roughen the rim."
        )
    if found.distance(stated.x, stated.y) > _TUNING.tolerance * reach:
        raise InputError(
            f"The bed of {source} turns about ({found.x:.4g}, {found.y:.4g}), and --drum-axis is "
            f"({stated.x:.4g}, {stated.y:.4g}). Check its unit and origin, or leave it out."
        )


def _scatter_about(
    mean: xr.Dataset, frames: xr.Dataset, occupancy: xr.DataArray, drum: Drum, source: str
) -> steady.Scatter:
    rigid = drum.velocity(np.meshgrid(mean["x"], mean["y"]))[:, None].astype(np.float32)
    sliding, usual = (np.array([one["u"], one["v"]]) - rigid for one in (frames, mean))
    pace = steady.pace_of(sliding, usual)
    if (halted := np.mean(pace < _TUNING.halted)) > _TUNING.halted_share:
        raise InputError(
            f"The grains of {source} avalanche: in {halted:.0%} of the frames the flow has all but "
            "stopped, so its mean obeys no law. Turn the drum faster, until they roll steadily. "
            "If it starts or stops in the record, leave that out with --skip-frames."
        )
    tilt = rotation.tilt_of(occupancy, drum)
    return steady.Scatter(steady.standard_error(pace), steady.standard_error(tilt))
