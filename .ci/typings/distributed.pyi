# Dask has few annotations, and inferring the rest from its source takes pyright half a minute.

from typing import Any

def __getattr__(name: str) -> Any: ...
