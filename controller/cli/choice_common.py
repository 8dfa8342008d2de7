"""Arguments and output that the `curbwise choice` commands share."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.reports.report import Report
    from estimators.choice import ChoiceModel

SpecArgument = Annotated[Path, typer.Argument(metavar="SPEC", help="The model's specification, in TOML.")]
ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A saved model, or a specification with every value in [fixed].")
]
DataArgument = Annotated[Path, typer.Argument(metavar="DATA", help="The travellers, as CSV or Excel.")]
ZonesOption = Annotated[Path | None, typer.Option("--zones", metavar="FILE", help="Times and costs by zone.")]
OutOption = Annotated[Path | None, typer.Option("--out", metavar="FILE", help="Save the model here, as JSON.")]
SegmentOption = Annotated[str | None, typer.Option("--segment", metavar="NAME", help="For this segment alone.")]
SharesOption = Annotated[
    list[str], typer.Option("--share", metavar="MODE=SHARE", help="An observed share or count; one for each mode.")
]
RatioOption = Annotated[
    list[str] | None,
    typer.Option("--ratio", metavar="FORMULA", help='Also report this, such as "60 * b_time / b_cost". Repeatable.'),
]


def amounts(pairs: Sequence[str], option: str) -> dict[str, float]:
    """NAME=NUMBER options. A number may be a percentage."""
    found: dict[str, float] = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in pair.rpartition("="))
        try:
            number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        except ValueError:
            number = math.nan
        if not name or not math.isfinite(number):
            raise InputError(f"{option} {pair}: write a name, = and a number, with a decimal point.")
        if name in found:
            raise InputError(f"{option} names {name} twice.")
        found[name] = number
    return found


def require_writable(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Checked before a fit, so that a slip in a file's name costs neither the wait nor the survey."""
    for path in filter(None, outputs):
        if not path.parent.is_dir():
            raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
        if path.exists() and any(source.exists() and path.samefile(source) for source in filter(None, inputs)):
            raise InputError(f"{path} is one of the inputs. Write to another file.")


def save(model: ChoiceModel, path: Path | None) -> None:
    if path:
        model.save(path)
        print(f"Saved the model ({model.origin}) in {path}.", file=sys.stderr)


def present(report: Report, document: dict[str, Any], as_json: bool, html: Path | None = None) -> None:
    """One result in whichever forms were asked for."""
    from controller.cli.output import print_json, print_table, say, warn

    if html:
        report.write(html)
    if as_json:
        print_json(document)
    else:
        say(f"{report.title}. {report.subtitle}".strip())
    heading = ""
    for block in report.blocks:
        if block.get("tone") == "caution":
            warn(block["text"])
        elif as_json:
            continue
        elif block["kind"] == "heading":
            heading = block["text"]
        elif block["kind"] == "table":
            print_table(heading, block["header"], block["rows"], block["text_columns"])
        elif block["kind"] == "text":
            say(f"\n{block['text']}")
