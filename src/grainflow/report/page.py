"""report.html: one page that needs no network."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from grainflow.uncertainty.result import Result


def write_page(folder: Path, template: str, answer: Result, **content: Any) -> None:
    """Embeds the figures that are already in `folder`."""
    figures = {
        path.stem: f"data:image/{path.suffix[1:]};base64,"
        + base64.b64encode(path.read_bytes()).decode()
        for path in (*folder.glob("*.png"), *folder.glob("*.gif"))
    }
    templates = Environment(loader=PackageLoader("grainflow.report"), autoescape=True)
    page = templates.get_template(template).render(answer=answer, figures=figures, **content)
    (folder / "report.html").write_text(page, encoding="utf-8")
