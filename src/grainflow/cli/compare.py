"""The command that sets results side by side."""

from pathlib import Path

import grainflow as gf


def compare(
    *results: Path,
    out: Path = Path("comparison"),
    label: tuple[str, ...] = (),
    overwrite: bool = False,
) -> None:
    """Overlay fitted curves, and say where they differ by more than their errors.

    Parameters
    ----------
    results
        Two or more folders that fit or fit-points wrote.
    out
        Folder for the figure and its table.
    label
        Once for each result, in their order. By default, the folders' names.
    overwrite
        Replace an earlier comparison there.
    """
    comparison = gf.compare(*results, labels=label, out=out, overwrite=overwrite)
    print(comparison, f"Figure: {out / 'comparison.png'}", sep="\n")
