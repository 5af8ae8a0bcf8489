"""The mu(I) rheology, the pressure and size segregation of granular flows."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `grainflow --help` waits for no numerical library.
_PUBLIC = {
    "errors": ("ConvergenceError", "GrainflowError", "InputError"),
    "physics.parameters": ("Unknown",),
    "physics.laws": ("BarkerGray", "ConstantFriction", "FreeForm", "Law", "LinearFriction", "MuI"),
    "data.layout": ("scattered",),
    "data.degrading": ("degraded",),
    "io.reading": ("read",),
    "io.inspecting": ("inspect",),
    "io.preparing": ("prepare",),
    "inverse.fitting": ("fit",),
    "inverse.points": ("fit_points",),
    "inverse.scoring": ("score",),
    "physics.closures": (
        "Closure",
        "Custom",
        "Linear",
        "PressureCorrected",
        "SizeDensity",
        "Trewhela",
    ),
    "physics.force_model": ("ForceModel",),
    "physics.mixture": ("Local", "Mixture"),
    "segregation.solving": ("segregate",),
    "segregation.fitting": ("fit_segregation",),
    "simulation.scenarios": ("Collapse", "Incline", "Silo"),
    "simulation.simulating": ("simulate",),
    "study.running": ("run_study",),
    "report.saving": ("load", "save"),
    "simulation.verification": ("verify",),
    "report.simulation": ("save_simulation",),
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOME)  # pyright: ignore[reportUnsupportedDunderAll]


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'grainflow' has no attribute {name!r}")
    return getattr(import_module(f"grainflow.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
