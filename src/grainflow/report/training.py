"""The parameters and the losses over training."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter

from grainflow.report.style import FIT, REFERENCE, panels, symbol
from grainflow.uncertainty.result import Result


def training_figure(answer: Result, true: Mapping[str, float]) -> Figure:
    history = pd.DataFrame(answer.history)
    history = history[history["run"] == 0] if "run" in history else history
    names = [name for name in answer.parameters if name in history][:4]
    figure, axes = panels(1, len(names) + 1, (3.2 * len(names) + 4.6, 3.2))
    for axis, name in zip(axes, names, strict=False):
        axis.plot(history["step"], history[name], color=FIT, label="estimate")
        if answer.sound:
            axis.axhspan(
                *answer.parameters[name].interval, color=FIT, alpha=0.15, lw=0, label="95% interval"
            )
        if name in true:
            axis.axhline(true[name], color=REFERENCE, ls="--", lw=1, label="reference")
        axis.set(ylabel=f"{symbol(name)} [-]")
    if names:
        axes[0].legend(frameon=False, fontsize=8)
    for name in history.filter(like="loss: "):
        rows = history[np.isfinite(history[name])]
        axes[-1].semilogy(rows["step"], rows[name], lw=1, label=str(name).removeprefix("loss: "))
    axes[-1].set(ylabel="loss [-]")
    for axis in axes:
        axis.set(xlabel="training step")
        axis.ticklabel_format(axis="x", scilimits=(0, 4))  # longer numbers would touch
    axes[-1].yaxis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter())
    axes[-1].legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure
