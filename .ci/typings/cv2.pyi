# OpenCV's own stubs return a union of array types. Arithmetic on those, against NumPy's hundreds of
# overloads, keeps pyright busy for over ten minutes.

from typing import Any

def __getattr__(name: str) -> Any: ...
