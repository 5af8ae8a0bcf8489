"""In words: what a fit took for granted, and what it found to be otherwise."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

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
    walls = "no side walls"
    if "wall_gap" in given:
        friction = given["wall_friction"]
        walls = f"side walls {given['wall_gap']:.3g}{' m' * (given['unit_system'] == 'SI')} apart, "
        walls += "their friction fitted" if friction == "fit" else f"of friction {friction:g}"
    slope = f"a slope of {given['slope']:g} degrees" if given["slope"] else "a level x axis"
    surface = "as given" if given.get("surface_from") != "mask" else "at the edge of the mask"
    yield f"Assumed: a plane flow; {walls}; {slope}; the free surface {surface}."
    amounts = [
        f"{words} {100 * deviations[k]:.2g}%" for k, words in _RELATIVE.items() if deviations[k]
    ]
    amounts += [f"tilt {math.degrees(deviations['slope']):.2g} degrees"] * bool(deviations["slope"])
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
    if (run.granular or 0) < 0.5:
        yield "The data show no creep below mu_s and no misalignment, as a continuum does."
    else:
        yield (
            "Allowed for as in real grains: a loose top layer, dilation, creep below mu_s, and a "
            f"misalignment of stress and strain rate of {run.estimated['misalignment']} degrees."
        )
    if run.packing and len(run.packing["I"]) > 1:
        slope, level = np.polyfit(run.packing["I"], run.packing["packing"], 1)
        yield f"The measured packing follows {level:.3f} {'-+'[int(slope > 0)]} {abs(slope):.2f} I."
