"""The forward solver against a measured deposit: the column of rods of Bui et al. (2008).

    python benchmarks/deposit.py

No input is fitted to the deposit. docs/benchmarks.md says where each comes from.
"""

import numpy as np
from common import DATA, HERE, table

import grainflow as gf
from grainflow.report.style import FIT, REFERENCE, SERIES, panels

COLUMN = gf.Collapse(width=0.2, height=0.1, length=0.7)
ANGLE = np.radians(19.8)
DIAMETER = 0.001
"""Assumed, since the data do not give it."""

DISCS = {"rise": 0.28, "I0": 0.4}
"""mu_2 - mu_s and I0 of the discs of Lagrée, Staron & Popinet (2011)."""

TOE = 0.005
"""The height at which the two toes are compared. The measured points end at 1.5 mm."""

UNTIL, CELLS = 1.0, 210


def deposit(law, diameter, cells):
    """x, the last heights, and how far the front moved in the last tenth of the run."""
    grid = {"cells": cells, "output_cells": cells}
    truth = gf.simulate(
        COLUMN, law, grain_diameter=diameter, until=UNTIL, interval=UNTIL / 10, **grid
    ).truth
    heights = truth.fill[-1].sum("y") * COLUMN.length / cells
    return truth.x.values, heights.values, float(truth.front[-1] - truth.front[-2])


def toe_of(x, heights):
    last = np.flatnonzero(heights >= TOE)[-1]
    return np.interp(TOE, heights[[last + 1, last]], x[[last + 1, last]])


def main():
    at, measured = np.loadtxt(DATA / "measured" / "bui2008_deposit.txt").T
    area = np.trapezoid(measured, at)
    print(f"Measured: toe at {1000 * toe_of(at, measured):.0f} mm, area {area:.4f} m².")
    tangent = np.tan(ANGLE)
    constant = gf.ConstantFriction(tangent)
    rising = gf.MuI(tangent, tangent + DISCS["rise"], DISCS["I0"])
    runs = [
        ("μ = tan 19.8°", constant, DIAMETER, CELLS, FIT),
        ("μ = tan 19.8°", constant, DIAMETER, 2 * CELLS, None),
        ("μ = tan 19.8°", constant, 3 * DIAMETER, CELLS, None),
        ("μ = sin 19.8°", gf.ConstantFriction(np.sin(ANGLE)), DIAMETER, CELLS, None),
        ("μ(I) from tan 19.8°", rising, DIAMETER, CELLS, SERIES[0]),
        ("μ(I) from tan 19.8°", rising, DIAMETER, 2 * CELLS, None),
        ("μ(I) from tan 19.8°", rising, 3 * DIAMETER, CELLS, None),
    ]
    row = table(
        "Law", "d, mm", "Cells", "RMS height, mm", "Outline, %", "Toe, mm", "Last 0.1 s, mm"
    )
    figure, (axis,) = panels(1, 1, (7.5, 1.9))
    axis.plot(1000 * at, 1000 * measured, "o", color=REFERENCE, ms=3, label="Bui et al. (2008)")
    for name, law, diameter, cells, colour in runs:
        x, heights, creep = deposit(law, diameter, cells)
        rms = np.sqrt(np.mean((np.interp(at, x, heights) - measured) ** 2))
        between = np.trapezoid(abs(heights - np.interp(x, at, measured, right=0)), x) / area
        figures = 1000 * rms, 100 * between, 1000 * toe_of(x, heights), 1000 * creep
        row(name, f"{1000 * diameter:g}", cells, *(f"{value:.1f}" for value in figures))
        if colour:
            axis.plot(1000 * x[heights > 0], 1000 * heights[heights > 0], color=colour, label=name)
    width, height = 1000 * COLUMN.width, 1000 * COLUMN.height
    axis.plot([0, width, width], [height, height, 0], ":", color=REFERENCE, linewidth=0.8)
    axis.set(xlabel="x, mm", ylabel="height, mm", xlim=(0, None), ylim=(0, None), aspect=1)
    axis.legend(frameon=False)
    figure.savefig(HERE.parent / "docs" / "images" / "deposit.png", dpi=90)


if __name__ == "__main__":
    main()
