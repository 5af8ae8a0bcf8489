"""How a fit is run. The command line and case files take the same names."""

from dataclasses import dataclass, replace

from grainflow.errors import InputError
from grainflow.settings import choice, count


@dataclass(frozen=True, kw_only=True)
class Options:
    recipe: str = "fast"
    """fast, or paper for the published method."""
    seed: int = 0
    """The same seed gives the same result."""
    epochs: int | None = None
    """Epochs of the paper's recipe. 2000 as published."""
    points: int | None = None
    """Train on this many vectors, drawn by strain rate, in place of the full grid."""
    uncertainty: tuple[str, ...] = ()
    """An input's standard deviation, such as grain_diameter=5% or wall_friction=0.02."""

    def resolved(self) -> "Options":
        recipe = choice("recipe", self.recipe, ("fast", "paper"))
        if self.epochs is not None and recipe != "paper":
            raise InputError("--epochs belongs to --recipe paper. The fast one stops by itself.")
        return replace(
            self,
            recipe=recipe,
            seed=count("seed", self.seed, least=0),
            epochs=None if self.epochs is None else count("epochs", self.epochs, 1, 1_000_000),
            points=None if self.points is None else count("points", self.points, 100, 1_000_000),
        )
