"""The conditions of a steady layer: its lid, its top, and the units of a profile."""

import math
from typing import Any

import numpy as np
import xarray as xr

from grainflow.data import layout
from grainflow.errors import InputError
from grainflow.io.description import Description
from grainflow.settings import drop_unset, flag
from grainflow.tuning import TUNING

_TUNING = TUNING.layers
_OF_FIELDS = "mask outlines sensors exclude skip_frames drum drum_axis drum_radius drum_rate"
_RADII = "inner_radius", "outer_radius"
_TAKEN_AS_SI = "{} names no units, and is taken to be in m and m/s."


def has_lid(description: Description) -> bool:
    return any(description.said(n) is not None for n in ("lid_pressure", "lid_stress", "torque"))


def open_questions(description: Description) -> list[str]:
    flow, said, needed = description.flow, description.said, {}
    if has_lid(description):
        needed = {"lid_pressure": "600Pa"}
        if said("torque") is None:
            needed["lid_stress"] = "310Pa, or the --torque of an annular cell"
        else:
            needed |= dict(zip(_RADII, ("10cm", "15cm"), strict=True))
    elif layout.is_profile(flow):
        needed = {"slope": "22deg, or --lid-pressure and --lid-stress for a shear cell"}
    if layout.is_profile(flow) and "depth" not in flow.variables:
        needed["surface"] = "20mm: the y of the free surface or the lid. Or name that column depth"
    return [f"{flag(name)}, such as {like}" for name, like in needed.items() if said(name) is None]


def attributes_of(description: Description) -> dict[str, Any]:
    """`top` is the y of the free surface or the lid, where that is stated."""
    given, stored = description.given, description.flow.attrs
    found = {"top": stored["top"]} if "top" in stored else {}
    if given.surface is not None:
        found["top"] = description.position(given.surface, "--surface")
    if given.torque is None and any(getattr(given, name) is not None for name in _RADII):
        raise InputError("--inner-radius and --outer-radius go with --torque. Give that too.")
    if not has_lid(description):
        return found
    if given.torque is not None and given.lid_stress is not None:
        raise InputError("Give --torque or --lid-stress, and not both.")
    pressure = description.number("lid_pressure")
    stress = description.number("lid_stress") if given.torque is None else _of_torque(description)
    low, high = _TUNING.lid_friction
    if not low < stress / pressure < high:
        raise InputError(
            f"The lid's shear stress, {stress:.3g}, is {stress / pressure:.3g} times its pressure, "
            f"and grains have {low:g} to {high:g}. Check both, and their units."
        )
    return found | {"lid_pressure": pressure, "lid_stress": stress}


def _of_torque(description: Description) -> float:
    """tau = 3 M / (2 pi (R_o^3 - R_i^3)), for a stress that is even over the ring."""
    inner, outer = map(description.number, _RADII)
    if inner >= outer:
        raise InputError("--inner-radius must be less than --outer-radius. Check both.")
    return 3 * description.number("torque") / (2 * math.pi * (outer**3 - inner**3))


def with_si_units(description: Description) -> Description:
    """A profile with no unit at all is in SI, like any bare number. `as_depths` tests that."""
    flow, said = description.flow, description.said
    named = said("length_unit") or said("velocity_unit")
    if not layout.is_profile(flow) or named or description.self_consistent:
        return description
    flow = layout.with_notes(flow, [_TAKEN_AS_SI.format(layout.source_of(flow))])
    return Description(flow.assign_attrs(length_unit="m", velocity_unit="m/s"), description.given)


def as_depths(
    description: Description, metres: float, speed: float, attributes: dict[str, Any]
) -> xr.Dataset:
    """A profile in consistent units, with these `attributes`, from the top down."""
    flow, source = description.flow, layout.source_of(description.flow)
    for name in drop_unset({n: getattr(description.given, n) or None for n in _OF_FIELDS.split()}):
        raise InputError(f"{source} is a profile, and {flag(name)} is for fields. Leave it out.")
    if "depth" in flow.variables:
        depth = flow["depth"].values * metres
        depth = -depth if np.median(depth) < 0 else depth
    else:
        depth = attributes["top"] - flow["y"].values * metres
        sign = 1 if np.median(depth) > 0 else -1
        depth, attributes = sign * depth, attributes | {"y_axis": "up" if sign > 0 else "down"}
    kept = np.isfinite(depth) & np.isfinite(flow["u"].values)
    if not kept.any() or np.mean(depth[kept] < 0) > _TUNING.most_above:
        raise InputError(f"{source} has rows on both sides of the surface. Check where that is.")
    depth, u = depth[kept], flow["u"].values[kept] * speed
    _refuse_absurd(source, depth.max(), np.ptp(u), attributes)
    order = np.argsort(depth, kind="stable")[(depth < 0).sum() :]
    notes = [f"Dropped {(depth < 0).sum()} rows of {source} above the surface."] * bool(
        (depth < 0).any()
    )
    found = xr.Dataset({"u": ("depth", u[order])}, {"depth": depth[order]}, attributes)
    return layout.with_notes(found, [*layout.notes_of(flow), *notes])


def _refuse_absurd(source: str, depth: float, speed: float, attributes: dict[str, Any]) -> None:
    diameter, (thinnest, thickest) = attributes["grain_diameter"], _TUNING.grains_deep
    if not thinnest <= depth / diameter <= thickest:
        raise InputError(
            f"{source} is {depth / diameter:.3g} grains deep, and profiles of {thinnest} to "
            f"{thickest} are fitted. Check --grain-diameter, and give --length-unit."
        )
    pressure = attributes.get("lid_pressure", 0.0) / attributes["density"]
    pressure += attributes["packing"] * attributes["gravity"] * depth / 2
    if (inertial := speed / depth * diameter / pressure**0.5) > _TUNING.fastest:
        raise InputError(
            f"{source} shears at I = {inertial:.3g}, where grains are a gas. Give its "
            "--velocity-unit and --length-unit."
        )
