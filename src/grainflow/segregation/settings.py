"""What a user may say about a segregation problem. The command line takes the same names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grainflow.settings import build_settings, check_training, choice


@dataclass(frozen=True, kw_only=True)
class SegregationSettings:
    """Each quantity is an SI number, or a text with a unit such as "4mm"."""

    d_large: str | None = None
    """Diameter of the large grains."""
    d_small: str | None = None
    """Diameter of the small grains."""
    sizes: str | None = None
    """In their place, any number of diameters, smallest first, such as 1mm,2mm,3mm."""
    fractions: str | None = None
    """The share of each of those, such as 0.2,0.5,0.3."""
    sieve: Path | None = None
    """Or a sieve analysis: a table of aperture, and of what is retained or passing."""
    height: str | None = None
    """Depth of the column. That of a heap's flowing layer follows from its feed rate."""
    mean_large: str | None = None
    """Share of large grains among the solids: the column's mean, or the heap's feed."""
    grain_density: str | None = None
    """Density of the grains' material. Needed only beside a pressure that you give."""
    density_ratio: str = "1"
    """Density of the large grains over that of the small."""
    packing: str | None = None
    """Share of the volume that grains fill. By default it follows the mixture."""
    overburden: str = "0"
    """Pressure on the top of the column."""
    shear_rate: str | None = None
    """For a column in uniform shear."""
    slope: str | None = None
    """Such as 25deg. Alone, it gives a Bagnold layer."""
    profiles: Path | None = None
    """For a column with your own flow: a table of z, shear_rate and optionally pressure."""
    feed_rate: str | None = None
    """For a bounded heap: volume fed per second and per metre of width."""
    heap_length: str | None = None
    """For a bounded heap: length of the slope."""
    length: str | None = None
    """For a chute that is fed an even mixture: follow the layer this far along it."""
    flow: Path | None = None
    """For any plane flow: the folder of a fit or a simulation, or NetCDF with u, v and p."""
    turns: str | None = None
    """For a drum's flow, in place of --until."""
    model: str | None = None
    """percolation, force, linear, pressure-corrected, trewhela or size-density. By default, the
    one that was measured in such a flow."""
    fix: tuple[str, ...] = ()
    """A coefficient of the model, such as diffusion=0.05."""
    diffusion_at: str | None = None
    """Whether diffusion takes the local or the mean diameter. By default, as the model has it."""
    rheology: Path | None = None
    """The result of a grainflow fit, for the viscosity and the Bagnold profile."""
    until: str | None = None
    """Follow the column in time for this long, in place of its steady state."""
    initial: Path | None = None
    """A table of z and c_large to start from, in place of an even mixture."""
    sample_size: str | None = None
    """A sample's mass or bulk volume, such as 5g or 2mL, for its relative standard deviation."""
    rsd_limit: str | None = None
    """The most that this may be, such as 10%."""
    vary: str | None = None
    """A setting to search for a value that keeps that limit, as in feed_rate=1e-4:1e-2."""
    solver: str = "classical"
    """classical or pinn."""
    recipe: str = "fast"
    """fast, or paper for the published PINN of a steady column."""
    steps: int | None = None
    """Most steps of the paper's recipe. 5000 as published."""
    seed: int = 0
    """The same seed gives the same PINN."""


def settings_of(stated: Mapping[str, Any]) -> SegregationSettings:
    given = build_settings(SegregationSettings, stated, "Segregation")
    solver = choice("solver", given.solver, ("classical", "pinn"))
    given = replace(given, **check_training(given, "steps"))
    return replace(given, solver="pinn" if given.recipe == "paper" else solver)
