"""In words: what a fit took for granted, and what it found to be otherwise."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from grainflow.physics.laws.fluidity import AMPLITUDE
from grainflow.rheology.problem import OWN_LEVEL
from grainflow.rheology.result.runs import RunRecord

_RELATIVE = {
    "grain_diameter": "grain diameter",
    "packing": "packing",
    "velocity": "velocities",
    "scale": "lengths",
    "frame_interval": "times",
}
_FACTORS = {
    "frame_interval_factor": "the time between fields is {} times that given",
    "velocity_factor": "the velocities are {} times those given",
    "acceleration_factor": "the accelerations are {} times those given, as from a wrong length "
    "scale or camera rate",
}
_EITHER = (
    "the surface moves at {} times the grains' speed, so the time between fields or the scale "
    "of the velocities is off"
)


_CREEP = {
    "visible": "Creep below mu_s is visible in the data.",
    "not visible": "No creep below mu_s is visible in the data, beyond their errors.",
    "out of reach": "No grains lie below mu_s, so no creep can be visible.",
    None: "",
}


def _is_layer(run: RunRecord) -> bool:
    return OWN_LEVEL in run.estimated


def list_assumptions(runs: Sequence[RunRecord]) -> list[str]:
    """A sentence that holds for only some of several runs says which."""
    holding: dict[str, list[int]] = {}
    for number, run in enumerate(runs, 1):
        for sentence in (*_list_assumed(run), *_list_corrected(run), *_of_grains(run)):
            holding.setdefault(sentence, []).append(number)
    return [
        sentence if len(which) == len(runs) else f"Run {', '.join(map(str, which))}. {sentence}"
        for sentence, which in holding.items()
    ]


def _list_assumed(run: RunRecord) -> Iterator[str]:
    given, deviations = run.conditions, run.deviations
    metres, pascals = (" m", " Pa") if given["unit_system"] == "SI" else ("", "")
    walls = "no side walls"
    if "wall_gap" in given:
        friction = given["wall_friction"]
        walls = f"side walls {given['wall_gap']:.3g}{metres} apart, "
        walls += "their friction fitted" if friction == "fit" else f"of friction {friction:g}"
    slope = f"a slope of {given['slope']:g} degrees" if given["slope"] else "a level x axis"
    surface = "as given" if given.get("surface_from") != "mask" else "at the edge of the mask"
    if _is_layer(run):
        load = f"a slope of {abs(given['slope']):g} degrees" * bool(given["slope"])
        if "lid_pressure" in given:
            lid = f"a lid with a pressure of {given['lid_pressure']:.4g}{pascals} and a shear "
            load = f"{lid}stress of {given['lid_stress']:.4g}{pascals}{'; ' * bool(load)}{load}"
        yield f"Assumed: a steady layer; {walls}; {load}."
    else:
        yield f"Assumed: a plane flow; {walls}; {slope}; the free surface {surface}."
    if "drum_rate" in given:
        yield (
            f"The drum has a radius of {given['drum_radius']:.3g}{metres} about "
            f"({given['drum_x']:.4g}, {given['drum_y']:.4g}), and turns at "
            f"{abs(given['drum_rate']):.3g} rad{'/s' if metres else ' in a unit of time'} with its "
            "end walls. Its flow is the mean over time. It cannot reveal a tilted camera or a "
            "wrong wall friction, and 1 degree moves the curve by 5%."
        )
    amounts = [
        f"{words} {100 * deviations[k]:.2g}%" for k, words in _RELATIVE.items() if deviations[k]
    ]
    amounts += [f"tilt {math.degrees(deviations['slope']):.2g} degrees"] * bool(deviations["slope"])
    for name in (name for name in ("lid_pressure", "lid_stress") if name in given):
        amounts += [f"{name.replace('_', ' ')} {100 * deviations[name]:.2g}%"] * bool(
            deviations[name]
        )
    if "wall_gap" in given:
        amounts += [f"gap {100 * deviations['wall_gap']:.2g}%"] * bool(deviations["wall_gap"])
        amounts += [f"wall friction {deviations['wall_friction']:.2g}"] * bool(
            deviations["wall_friction"]
        )
    yield (
        f"Standard deviations assumed, which --uncertainty sets: {', '.join(amounts)}."
        if amounts
        else "The inputs are taken as exact where the data agree with them; see --uncertainty."
    )


def _list_corrected(run: RunRecord) -> Iterator[str]:
    """Each input whose interval excludes what was given."""
    given, found = run.conditions, run.estimated
    inputs = {name: (1.0, words) for name, words in _FACTORS.items()}
    inputs["slope"] = given["slope"], "the slope, or the camera's tilt, is {} degrees"
    inputs["wall_friction_over_gap"] = 0.0, "side walls drag, with a friction over their gap of {}"
    if given.get("wall_friction") != "fit":
        inputs["wall_friction"] = (
            given.get("wall_friction", 0),
            "the walls drag as a friction of {}",
        )
    inputs["surface_speed_factor"] = 1.0, _EITHER
    slips = {
        name: words.format(found[name])
        for name, (declared, words) in inputs.items()
        if name in found and abs(found[name].value - declared) > found[name].half_width + 1e-3
    }
    if slips.keys() & {"frame_interval_factor", "velocity_factor"}:
        slips.pop("surface_speed_factor", None)
    if slips:
        yield f"Corrected from the data: {'; '.join(slips.values())}."


def _of_grains(run: RunRecord) -> Iterator[str]:
    if _is_layer(run):
        if run.granular and AMPLITUDE in run.estimated:
            yield f"The flow is non-local, with an amplitude A of {run.estimated[AMPLITUDE]}."
        yield _CREEP[run.creep]
        return
    if (run.granular or 0) < 0.5:
        yield "The data show no creep below mu_s and no misalignment, as a continuum does."
    else:
        yield (
            "Allowed for as in real grains: a loose top layer, dilation, creep below mu_s, and a "
            f"misalignment of stress and strain rate of {run.estimated['misalignment']} degrees."
        )
        yield _CREEP[run.creep]
    if run.packing and len(run.packing["I"]) > 1:
        slope, level = np.polyfit(run.packing["I"], run.packing["packing"], 1)
        yield f"The measured packing follows {level:.3f} {'-+'[int(slope > 0)]} {abs(slope):.2f} I."
