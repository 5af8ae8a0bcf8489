"""How a fit is run. The command line and case files take the same names."""

from dataclasses import dataclass

from grainflow.errors import InputError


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

    def check(self) -> None:
        if self.recipe not in ("fast", "paper"):
            raise InputError(f"There is no recipe {self.recipe!r}. Choose fast or paper.")
        if self.epochs is not None and self.recipe != "paper":
            raise InputError("--epochs belongs to --recipe paper. The fast one stops by itself.")
        for name, least in ("epochs", 1), ("points", 100):
            if (count := getattr(self, name)) is not None and not least <= count <= 1_000_000:
                raise InputError(f"--{name} must lie between {least} and 1,000,000, not {count}.")
        if self.seed < 0:
            raise InputError(f"--seed must be 0 or more, not {self.seed}.")
