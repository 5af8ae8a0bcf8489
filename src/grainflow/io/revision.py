"""What a later condition undoes in a flow that was prepared before."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from grainflow import units
from grainflow.data.conditions import Conditions
from grainflow.data.layout import MASKED_OUT, history_of, source_of
from grainflow.errors import InputError
from grainflow.io.description import Description
from grainflow.io.questions import orientation_of
from grainflow.settings import drop_unset, flag

_CALIBRATION = {
    "length_unit": "m",
    "velocity_unit": "m/s",
    "pixel_scale": None,
    "pair_interval": None,
    "frame_rate": None,
}
"""With the value that is true of any converted flow."""

_OF_PICTURES = "crop", "rotate", "mask", "skip_frames"


def filmed_with(given: Conditions) -> dict[str, Any]:
    """Those of the conditions that act on a film's pictures."""
    stated = drop_unset({name: getattr(given, name) for name in _OF_PICTURES})
    return {"film": {name: str(value) for name, value in stated.items()}}


def without_applied(description: Description) -> Description:
    """Without what has acted on a film's pictures already. Refuses what only could have."""
    flow, given = description.flow, description.given
    applied, stated = history_of(flow).get("film"), filmed_with(given)["film"]
    done = [name for name, value in stated.items() if (applied or {}).get(name) == value]
    pictures_at_hand = applied is None and given.mask
    for name in {"crop", "rotate"} & stated.keys() - set(done) if not pictures_at_hand else ():
        raise InputError(
            f"{flag(name)} acts on pictures, and {source_of(flow)} holds velocities. Give the film "
            "itself, or leave out a region with --exclude."
        )
    if given.frame_rate is not None and "frame_rate" not in history_of(flow):
        if "pairs_are_frames" not in flow.attrs and not given.mask:
            raise InputError(
                f"--frame-rate is for films and tracks. For {source_of(flow)}, give the time "
                "between fields as --frame-interval, and that within a pair as --pair-interval."
            )
        if "pairs_are_frames" in flow.attrs and given.frame_interval is not None:
            raise InputError("Give --frame-rate or --frame-interval, and not both.")
    return Description(flow, replace(given, **dict.fromkeys(done)))


def history_after(description: Description) -> dict[str, Any]:
    """Refuses a calibration other than the one that is already in the numbers."""
    history, given = history_of(description.flow), description.given
    for name, converted in _CALIBRATION.items():
        if description.said(name) is None or (description.self_consistent and name not in history):
            continue
        value = (
            units.spelled(description.text(name))
            if converted
            else float(f"{description.number(name):g}")
        )
        if history.setdefault(name, value) != value and value != converted:
            raise _too_late(description.flow, f"{flag(name)} {history[name]}")
    return history | ({} if given.flip_v is None else {"flip_v": given.flip_v})


def with_stale_surface_dropped(description: Description) -> xr.Dataset:
    """A surface that was found from the mask depends on that mask, and on where gravity points."""
    flow, now = description.flow, orientation_of(description)
    before = {"y_axis": flow.attrs.get("y_axis", "up"), "slope": flow.attrs.get("slope", 0)}
    if MASKED_OUT in flow and now["y_axis"] != before["y_axis"]:
        raise _too_late(flow, f"a mask that was laid on it for --y-axis {before['y_axis']}")
    if flow.attrs.get("surface_from") == "mask" and (description.given.mask or now != before):
        return without_group(flow, "surface")
    return flow


def without_group(flow: xr.Dataset, group: str) -> xr.Dataset:
    return flow.drop_vars([name for name in flow.variables if str(name).startswith(f"{group}_")])


def refuse_unmasking(flow: xr.Dataset, white: np.ndarray) -> None:
    if MASKED_OUT in flow and (white & flow[MASKED_OUT].values.astype(bool)).any():
        raise _too_late(flow, "a mask that removed vectors which the new one shows")


def _too_late(flow: xr.Dataset, what: str) -> InputError:
    return InputError(
        f"{source_of(flow)} was converted with {what}. To change that, start from the original "
        "files."
    )
