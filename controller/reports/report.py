"""A report as a list of blocks, and as one HTML file that loads nothing from anywhere."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from jinja2 import Environment, PackageLoader

from controller.reports.figure import Figure

PLOTLY_SCRIPT = files("plotly") / "package_data" / "plotly.min.js"
STATIC = files("controller.reports") / "static"


@dataclass
class Report:
    """Plain data, so it can cross from one process to another. All of its text is escaped when shown."""

    title: str
    subtitle: str = ""
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def heading(self, text: str) -> None:
        self.blocks.append({"kind": "heading", "text": text})

    def text(self, text: str, tone: Literal["plain", "verdict", "caution"] = "plain") -> None:
        self.blocks.append({"kind": "text", "text": text, "tone": tone})

    def tiles(self, *tiles: tuple[str, str, str]) -> None:
        """Headline figures, each a label, a value and a remark."""
        self.blocks.append({"kind": "tiles", "tiles": tiles})

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
        self.blocks.append({"kind": "table", "header": header, "rows": list(rows), "text_columns": text_columns})

    def figure(self, figure: Figure, caption: str) -> None:
        self.blocks.append({"kind": "figure", "figure": json.dumps(figure, allow_nan=False), "caption": caption})

    def write(self, path: Path) -> None:
        templates = Environment(loader=PackageLoader("controller.reports"), autoescape=True)
        sources = STATIC / "report.css", PLOTLY_SCRIPT, STATIC / "figures.js"
        style, *scripts = (source.read_text(encoding="utf-8") for source in sources)
        page = templates.get_template("report.html").render(report=self, style=style, scripts=scripts)
        path.write_text(page, encoding="utf-8")
