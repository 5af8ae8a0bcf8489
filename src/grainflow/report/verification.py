"""The figure that checks a fitted law against its flow."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from grainflow.data.layout import unit_names
from grainflow.report.style import FIT, REFERENCE, panels


def verification_figure(verified: xr.Dataset) -> Figure:
    """Predicted and observed outlines at four times, and the run-out against time."""
    names = unit_names(verified)
    metres, seconds = (f" [{names[key]}]" if names else "" for key in "LT")
    figure, (shape, run_out) = panels(1, 2, (11, 3.6), width_ratios=(2, 1))
    last = verified.sizes["t"] - 1
    frames = np.unique(np.round(last * np.array([0, 0.2, 0.45, 1])).astype(int))
    for name, colour, dashes in (("observed", REFERENCE, "--"), ("predicted", FIT, "-")):
        style = {"color": colour, "linestyle": dashes, "linewidth": 1.3}
        shape.plot(*(verified[f"{name}_{axis}"].values[frames].T for axis in "xy"), **style)
        run_out.plot(verified["t"], verified[f"{name}_run_out"], label=name, **style)
    if "no_slip_run_out" in verified:
        label = f"with a no-slip {verified.attrs['unknown_walls']} wall"
        run_out.plot(verified["t"], verified["no_slip_run_out"], ":", color=FIT, label=label)
    times = ", ".join(f"{time:.3g}" for time in verified["t"].values[frames])
    shape.set(xlabel=f"x{metres}", ylabel=f"y{metres}", aspect="equal")
    shape.set_title(
        f"Outlines at t = {times}{seconds}. "
        f"The last differ by {verified['mismatch'].values[-1]:.1%} of the area",
        fontsize="medium",
    )
    if verified.attrs["y_axis"] == "down":
        shape.invert_yaxis()
    run_out.set(xlabel=f"t{seconds}", ylabel=f"run-out{metres}")
    run_out.legend(frameon=False)
    return figure
