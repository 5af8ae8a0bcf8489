"""What a user may say about a simulation. The command line takes the same names."""

from dataclasses import dataclass
from typing import Any

from grainflow.errors import InputError
from grainflow.gravity import GRAVITY
from grainflow.settings import drop_unset, quantity


@dataclass(frozen=True, kw_only=True)
class SimulationSettings:
    """Each quantity is a number, or a text with a unit such as "2mm"."""

    grain_diameter: str
    """Mean diameter of the grains."""
    until: str
    """Time at which the run ends."""
    interval: str
    """Time between frames."""
    cells: int | None = None
    """Cells along the bed, across the silo or through the layer. Chosen from the shape."""
    output_cells: int | None = None
    """The same for the frames that are written, which may be coarser."""
    gravity: str | None = None
    """Give it to work in any consistent units. Without it, all is in SI."""
    grain_density: str | None = None
    """Density of the grains' material: 2500 in SI, and 1 with --gravity."""
    packing: str = "1"
    """Share of the volume that grains fill. About 0.6 in a laboratory."""
    wall_gap: str | None = None
    """Distance between two side walls, which are parallel to the flow, like panes of glass."""
    wall_friction: str | None = None
    """Friction coefficient of the side walls, or an angle such as 11deg."""
    bed_friction: str | None = None
    """Friction on which grains slide along the bed or the silo's floor. Without it, they stick."""
    left_right_friction: str | None = None
    """The same for the walls at the picture's left and right. Without it, grains stick to a
    silo's, and slide freely along the one behind a column."""

    def frictions(self) -> dict[str, float]:
        """Those of the bed and of the left and right walls that are given."""
        given = {"bed_friction": self.bed_friction, "left_right_friction": self.left_right_friction}
        return {name: quantity(name, value) for name, value in drop_unset(given).items()}

    def attributes(self) -> dict[str, Any]:
        """The material and the walls, as a flow's file states them."""
        si = self.gravity is None
        density = (2500 if si else 1) if self.grain_density is None else self.grain_density
        found: dict[str, Any] = {
            "grain_diameter": quantity("grain_diameter", self.grain_diameter),
            "density": quantity("grain_density", density),
            "packing": quantity("packing", self.packing),
            "gravity": GRAVITY if self.gravity is None else quantity("gravity", self.gravity),
            "unit_system": "SI" if si else "own",
        } | self.frictions()
        if self.wall_gap is None and self.wall_friction is None:
            return found
        if self.wall_gap is None or self.wall_friction is None:
            raise InputError("Side walls need both --wall-gap and --wall-friction. Give the other.")
        found["wall_gap"] = quantity("wall_gap", self.wall_gap)
        found["wall_friction"] = quantity("wall_friction", self.wall_friction)
        if found["wall_gap"] < found["grain_diameter"]:
            raise InputError(
                f"--wall-gap {self.wall_gap} is narrower than a grain. Check the units of both."
            )
        return found
