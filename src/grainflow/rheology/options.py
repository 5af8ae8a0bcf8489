"""How a fit is run. The command line and case files take the same names."""

from dataclasses import dataclass, replace

from grainflow.settings import check_training, count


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

    def resolve(self) -> Options:
        points = None if self.points is None else count("points", self.points, 100, 1_000_000)
        return replace(self, points=points, **check_training(self, "epochs"))
