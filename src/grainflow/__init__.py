"""The mu(I) rheology, the pressure and size segregation of granular flows."""

from typing import Any

import lazy_loader

# Names load on first use, so that `grainflow --help` waits for no numerical library.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> Any:
    if name != "__version__":
        return _load(name)

    from importlib.metadata import version

    return version(__name__)
