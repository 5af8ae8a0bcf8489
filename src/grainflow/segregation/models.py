"""The closure that a user names, or else the one that was measured in such a flow."""

from dataclasses import replace
from typing import Any

from grainflow.errors import InputError
from grainflow.physics.closures import (
    Closure,
    Custom,
    Linear,
    Pairwise,
    Percolation,
    PressureCorrected,
    SizeDensity,
    Trewhela,
    Usual,
)
from grainflow.physics.force_model import ForceModel
from grainflow.physics.laws import Law
from grainflow.physics.mixture import Blend, Mixture, flowing_packing
from grainflow.segregation.settings import SegregationSettings
from grainflow.settings import choice, key, quantity
from grainflow.store.records import plain

MODELS: dict[str, type[Closure]] = {
    "percolation": Percolation,
    "force": ForceModel,
    "linear": Linear,
    "pressure-corrected": PressureCorrected,
    "trewhela": Trewhela,
    "size-density": SizeDensity,
}
HEAP_DIFFUSION, PUBLISHED_PACKING = 0.046, 0.55


def closure_of(given: SegregationSettings, mixture: Mixture | Blend, law: Law | None) -> Closure:
    """`law` is the rheology that the user gave, if any."""
    model: Any = _usual_model(given, mixture) if given.model is None else given.model
    if isinstance(model, str):
        kind = MODELS[choice("model", model, MODELS)]
        stated: dict[str, Any] = {key(k): value for k, value in kind.parse_fixed(given.fix).items()}
        model = kind(**{name: stated[name] for name in kind.units if name in stated})
    elif not isinstance(model, Closure):
        model = Custom(function=model)
    if isinstance(mixture, Blend) and not isinstance(model, Pairwise):
        raise InputError("This model is for two sizes. Use --model percolation or linear.")
    if given.feed_rate is not None and isinstance(model.diffusion, Usual):
        model = model.given({"diffusion": HEAP_DIFFUSION})
    if isinstance(model, ForceModel) and law:
        model = replace(model, law=law)
    return replace(model.fixed(given.fix), diffusion_at=given.diffusion_at or model.diffusion_at)


def _usual_model(given: SegregationSettings, mixture: Mixture | Blend) -> str:
    if given.recipe == "paper":
        return "force"
    if mixture.density_ratio != 1:
        return "size-density"
    if given.feed_rate is None:
        return "percolation"
    tested = mixture.size_ratio <= SizeDensity.TESTED["size ratio"][1]
    return "size-density" if isinstance(mixture, Mixture) and tested else "linear"


def packing_of(given: SegregationSettings, mixture: Mixture | Blend, closure: Closure) -> float:
    """The published models keep the packing at which they were published."""
    if given.packing is not None:
        return quantity("packing", given.packing)
    return flowing_packing(mixture) if isinstance(closure, Percolation) else PUBLISHED_PACKING


def settings_in(mixture: Mixture | Blend, closure: Closure) -> dict[str, Any]:
    """For a result's record."""
    grains = {name: plain(value) for name, value in vars(mixture).items()}
    model = {"model": type(closure).__name__, "diffusion_at": closure.diffusion_at}
    return grains | model | {name: plain(value) for name, value in closure.parameters.items()}
