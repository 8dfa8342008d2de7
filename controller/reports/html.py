"""A report as one HTML file that loads nothing from anywhere."""

import re
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader
from markupsafe import Markup, escape

from controller.reports.report import Report

PLOTLY_SCRIPT = files("plotly") / "package_data" / "plotly.min.js"
STATIC = files("controller.reports") / "static"


_DATE_AND_TIME = re.compile(r"\b\d{4}-\d\d-\d\d(?: \d\d:\d\d(?::\d\d)?)?\b")


def whole_times(text: object) -> Markup:
    """Escaped, with each date kept on one line. A browser would break it at a hyphen."""
    return Markup(_DATE_AND_TIME.sub(r"<time>\g<0></time>", str(escape(text))))


templates = Environment(loader=PackageLoader("controller.reports"), autoescape=True)
templates.filters["whole_times"] = whole_times


def page_text(report: Report) -> str:
    shown = report.page() if report.page else report
    plots = any(block["kind"] == "figure" for block in shown.blocks)
    sources = STATIC / "report.css", *((PLOTLY_SCRIPT, STATIC / "figures.js") if plots else ())
    style, *scripts = (source.read_text(encoding="utf-8") for source in sources)
    return templates.get_template("report.html").render(report=shown, style=style, scripts=scripts)


def write_page(report: Report, path: Path) -> None:
    path.write_text(page_text(report), encoding="utf-8")
