"""A paragraph of methods for a paper, true of this one fit."""

from collections.abc import Iterator
from importlib.metadata import version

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
    described = list(dict.fromkeys(map(_describe_run, result.runs)))
    runs = f"The {len(result.runs)} runs" if result.runs[1:] else "The run"
    yield f"{runs} had {'; or '.join(described)}."


def _describe_run(run: FittedRun) -> str:
    given = run.record.conditions
    metres, density = (" m", " kg/m³") if run.unit_names else ("", "")
    text = (
        f"grains of diameter {given['grain_diameter']:.3g}{metres} and density "
        f"{given['density']:.4g}{density}, at a packing of {given['packing']:.3g}"
    )
    text += f", on a slope of {given['slope']:g}°" if given["slope"] else ""
    if "wall_gap" in given:
        text += f", between side walls {given['wall_gap']:.3g}{metres} apart"
    return text


def _describe_fit(result: RheologyResult) -> Iterator[str]:
    law = "μ(I) rheology (Jop et al. 2006)"
    law = law if result.law_name == "mu-i" else f"{result.law_name} friction law"
    published = result.settings["recipe"] == "paper"
    yield (
        f"The {law} was identified with grainflow {version('grainflow')}, which fits a "
        "physics-informed neural network to the velocities under the balances of mass and momentum "
        f"of a plane flow ({'as in' if published else 'after'} Baldoni et al. 2025)"
        + ("." if published else ", and then solves for the stress and the law in every frame.")
    )
    records = [run.record for run in result.runs]
    if any("wall_gap" in record.conditions for record in records):
        yield "Side walls entered as a Coulomb drag (Jop et al. 2005), whose size was estimated."
    if any((record.granular or 0) > 0.5 for record in records):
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
