"""A paragraph of methods for a paper, true of this one fit."""

from collections.abc import Iterator
from importlib.metadata import version

from grainflow.physics.laws.fluidity import AMPLITUDE
from grainflow.rheology.result.result import RheologyResult
from grainflow.rheology.result.runs import FittedRun

_REFERENCES = {
    "Baldoni et al. 2025": "Baldoni, B., Delcey, M., Cheny, Y., Gans, A., Jenny, M. & Kiesgen de "
    "Richter, S. 2025. Rheological parameter identification in granular materials using "
    "physics-informed neural networks. arXiv:2512.08396.",
    "Jop et al. 2005": "Jop, P., Forterre, Y. & Pouliquen, O. 2005. Crucial role of sidewalls in "
    "granular surface flows: consequences for the rheology. J. Fluid Mech. 541, 167–192.",
    "Jop et al. 2006": "Jop, P., Forterre, Y. & Pouliquen, O. 2006. A constitutive law for dense "
    "granular flows. Nature 441, 727–730.",
    "Kamrin & Henann 2015": "Kamrin, K. & Henann, D. L. 2015. Nonlocal modeling of granular flows "
    "down inclines. Soft Matter 11, 179–185.",
    "Lucas & Kanade 1981": "Lucas, B. D. & Kanade, T. 1981. An iterative image registration "
    "technique with an application to stereo vision. Proceedings of IJCAI, 674–679.",
}
_SPELT = {"mu_s": "μs", "mu_2": "μ2", "wall_friction": "wall friction"}


def methods_of(result: RheologyResult) -> list[str]:
    """The paragraph, and then each work that it cites."""
    paragraph = " ".join([*_describe_data(result), *_describe_fit(result), *_quote(result)])
    return [paragraph, *(full for short, full in _REFERENCES.items() if short in paragraph)]


def _describe_data(result: RheologyResult) -> Iterator[str]:
    if any(run.pictures is not None for run in result.runs):
        yield (
            "The grains were found in each picture by their texture and brightness, and their "
            "velocities measured by optical flow (Lucas & Kanade 1981), with deforming windows, "
            "between the pictures before and after it."
        )
    runs = f"The {len(result.runs)} runs" if result.runs[1:] else "The run"
    grains, settings = (
        "; or ".join(dict.fromkeys(filter(None, part)))
        for part in zip(*map(_describe_run, result.runs), strict=True)
    )
    yield f"{runs} had {grains}{', ' * bool(settings)}{settings}."


def _describe_run(run: FittedRun) -> tuple[str, str]:
    """Its grains, and its apparatus."""
    given = run.record.conditions
    metres, density, pascals = (" m", " kg/m³", " Pa") if run.unit_names else ("", "", "")
    grains = (
        f"grains of diameter {given['grain_diameter']:.3g}{metres} and density "
        f"{given['density']:.4g}{density}, at a packing of {given['packing']:.3g}"
    )
    text = f", on a slope of {given['slope']:g}°" if given["slope"] else ""
    if "drum_rate" in given:
        text += f", in a drum of radius {given['drum_radius']:.3g}{metres} that turned at "
        text += f"{abs(given['drum_rate']):.3g} rad{'/s' if metres else ' in a unit of time'}"
    if "lid_pressure" in given:
        text += f", under a pressure of {given['lid_pressure']:.4g}{pascals} and a shear stress "
        text += f"of {given['lid_stress']:.4g}{pascals}"
    if "wall_gap" in given:
        text += f", between side walls {given['wall_gap']:.3g}{metres} apart"
    return grains, text.removeprefix(", ")


def _describe_fit(result: RheologyResult) -> Iterator[str]:
    law = "μ(I) rheology (Jop et al. 2006)"
    law = law if result.law_name == "mu-i" else f"{result.law_name} friction law"
    published, records = result.settings["recipe"] == "paper", [run.record for run in result.runs]
    opening = f"The {law} was identified with grainflow {version('grainflow')}"
    if result.first_field is None:
        yield f"{opening}."
    else:
        yield (
            f"{opening}, which fits a physics-informed neural network to the velocities under the "
            "balances of mass and momentum of a plane flow "
            f"({'as in' if published else 'after'} Baldoni et al. 2025)"
            + ("." if published else ", and then solves for the stress and the law in every frame.")
        )
    if any(run.is_layer for run in result.runs):
        yield (
            "In each steady layer the stress follows from statics, and the velocity profile that "
            "the law gives under it was fitted by least squares."
        )
    if AMPLITUDE in result.parameters or any(AMPLITUDE in record.estimated for record in records):
        yield "Their fluidity was non-local (Kamrin & Henann 2015)."
    if any("wall_gap" in record.conditions for record in records):
        yield "Side walls entered as a Coulomb drag (Jop et al. 2005), whose size was estimated."
    if any((run.record.granular or 0) > 0.5 and not run.is_layer for run in result.runs):
        yield "Creep, dilation and a misalignment of stress and strain rate were allowed for."
    yield from (line.replace("+-", "±") for line in result.assumptions if "Corrected" in line)
    yield (
        "The 95% intervals combine a jackknife over parts of the data with the uncertainty of the "
        "inputs and of the method."
    )


def _quote(result: RheologyResult) -> Iterator[str]:
    quoted = []
    for name, value, interval, verdict in result.rows():
        spelt = _SPELT.get(name, name)
        if verdict == "not identified":
            quoted.append(f"{spelt} was not identified")
        elif verdict == "fixed":
            quoted.append(f"{spelt} was fixed at {value}")
        else:
            quoted.append(
                f"{spelt} = {value} ({interval}{', weakly constrained' * (verdict == 'weak')})"
            )
    low, high = result.visited
    yield f"The data cover I = {low:.2g} to {high:.2g}, where {'; '.join(quoted)}."
