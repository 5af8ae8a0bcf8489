"""What every result has, and how it reads as text."""

from dataclasses import asdict, dataclass, field
from html import escape
from math import floor, log10
from pathlib import Path
from typing import Any, ClassVar

from grainflow.tuning import TUNING
from grainflow.uncertainty.verdicts import Check, Finding, all_passed


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    KIND: ClassVar[str]

    parameters: dict[str, Finding] = field(default_factory=dict)
    correlations: dict[str, dict[str, float]] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    history: list[dict[str, float]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    input_hash: str | None = None
    converged: bool = True
    reading: list[str] = field(default_factory=list)
    """What was dropped or left aside as the input was read."""

    tuning: dict[str, dict[str, Any]] = field(default_factory=lambda: asdict(TUNING))
    """The constants that it was made with: see `Tuning`."""

    inputs: list[Path] = field(default_factory=list)
    """The files that were read, which saving never replaces. They are not stored."""

    @property
    def values(self) -> dict[str, float]:
        return {name: found.value for name, found in self.parameters.items()}

    @property
    def sound(self) -> bool:
        return all_passed(self.checks)

    def remarks(self) -> list[str]:
        return []

    def headline(self) -> str:
        if not self.converged:
            return "The fit did not converge, and gives no answer."
        groups = [
            f"{verdict.capitalize()}: {', '.join(names)}."
            for verdict in ("not identified", "weak", "identified")
            if (names := [n for n, found in self.parameters.items() if found.verdict == verdict])
        ]
        return " ".join(groups) or "Every parameter is fixed."

    def rows(self) -> list[tuple[str, str, str, str]]:
        """Name, value, interval and verdict. A model that failed its checks shows no numbers."""
        rows = []
        for name, found in self.parameters.items():
            (low, high), value = found.interval, found.value
            digits = min(max(1 - floor(log10((high - low) / 2 + 1e-12)), 2), 8)
            if found.verdict == "fixed":
                rows.append((name, f"{value:g}", "", "fixed"))
            elif self.sound:
                shown = f"{value:.{digits}f}", f"{low:.{digits}f} to {high:.{digits}f}"
                rows.append((name, *shown, found.verdict))
            else:
                rows.append((name, "-", "-", found.verdict))
        return rows

    def _sentences(self) -> list[str]:
        return [*self.advice, *self.remarks(), *self.reading]

    def __repr__(self) -> str:
        rows = [("", "value", "95% interval", "verdict"), *self.rows()] if self.parameters else []
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = [
            "  " + "  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows
        ]
        return "\n".join(filter(None, [self.headline(), *table, *self._sentences()]))

    def _repr_html_(self) -> str:
        def line(tag: str, cells: tuple[str, ...]) -> str:
            return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        rows = [line("th", ("", "value", "95% interval", "verdict"))] * bool(self.parameters)
        rows += [line("td", row) for row in self.rows()]
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._sentences())
        return f"<p><b>{escape(self.headline())}</b></p><table>{''.join(rows)}</table>{notes}"
