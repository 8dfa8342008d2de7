"""`curbwise choice shares`, `calibrate`, `validate`, `elasticities` and `pivot`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.choice_common import (
    DataArgument,
    ModelArgument,
    OutOption,
    SegmentOption,
    SharesOption,
    ZonesOption,
    amounts,
    observed_shares,
    present,
    save,
)
from controller.cli.common import HtmlOption, JsonOption
from controller.cli.destinations import require_writable


def shares(
    path: ModelArgument,
    data: DataArgument,
    zones: ZonesOption = None,
    probabilities: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each traveller's probabilities as CSV.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Predict shares by sample enumeration. The data need no choices."""
    from controller.files.choices import read_application
    from controller.files.writing import frame_rows, save_csv
    from controller.reports.choice import add_shares
    from controller.reports.report import Report

    require_writable([probabilities], [path, data, zones])
    model, frame = read_application(path, data, zones, choices=False)
    overall, segments = model.shares(frame).to_dict(), model.segment_shares(frame).T.to_dict()
    if probabilities:
        # Each row starts with its line in the survey, or with its case where there is a row per alternative.
        save_csv(frame_rows(model.probabilities(frame).reset_index(allow_duplicates=True)), probabilities)
    report = Report("Sample enumeration", f"{path} on {data}.")
    add_shares(report, "Shares", {"Everyone": overall} | {str(name): own for name, own in segments.items()})
    present(report, {"shares": overall, "segments": segments}, as_json)


def calibrate(
    path: ModelArgument,
    data: DataArgument,
    share: SharesOption,
    segment: SegmentOption = None,
    zones: ZonesOption = None,
    out: OutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Move the constants until the model gives the observed shares."""
    from controller.files.choices import read_application
    from controller.reports.choice import add_shares, number
    from controller.reports.report import Report

    require_writable([out], [data, zones])
    model, frame = read_application(path, data, zones, choices=False)
    calibrated = model.calibrated(frame, observed_shares(share), segment)
    save(calibrated, out)
    before, after = (one.shares(frame, segment).to_dict() for one in (model, calibrated))
    constants = {name: value for name, value in calibrated.values.items() if value != model.values.get(name)}
    report = Report("Calibration", f"{path} on {data}.")
    add_shares(report, f"Shares in {segment}" if segment else "Shares", {"Before": before, "After": after})
    report.heading("Constants")
    rows = ((name, number(model.values.get(name)), number(value)) for name, value in constants.items())
    report.table(("Constant", "Before", "After"), rows)
    if not out:
        report.text("Nothing was saved. To keep this model, add --out FILE.")
    present(report, {"before": before, "shares": after, "constants": constants}, as_json)


def validate(
    path: ModelArgument,
    data: DataArgument,
    zones: ZonesOption = None,
    html: HtmlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare a model's predictions with the choices in other data."""
    from controller.files.choices import read_application
    from controller.reports.choice import validation_report

    require_writable([html], [path, data, zones])
    model, frame = read_application(path, data, zones, choices=True)
    result = model.validation(frame)
    present(validation_report(result), result.model_dump() | {"rho_squared": result.rho_squared}, as_json, html)


def elasticities(
    path: ModelArgument,
    data: DataArgument,
    column: Annotated[
        list[str],
        typer.Option(
            metavar="[MODE:]COLUMN", help="What rises by 1%, everywhere or in one mode's utility. Repeatable."
        ),
    ],
    segment: SegmentOption = None,
    zones: ZonesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Direct and cross elasticities of the shares."""
    from controller.files.choices import read_application
    from controller.reports.choice import number
    from controller.reports.figure import values
    from controller.reports.report import Report

    model, frame = read_application(path, data, zones, choices=False)
    table = {}
    for typed in column:
        mode, _, name = ("", "", typed) if typed in frame.columns else typed.rpartition(":")
        slopes = model.elasticities(frame, name, mode or None, segment)
        table[typed] = dict(zip(model.alternatives, values(slopes, 6), strict=True))
    report = Report("Elasticities", f"{path} on {data}.")
    report.heading("Per cent change in each share, for a rise of 1% in each column")
    rows = ((mode, *(number(own[mode], "+.3f") for own in table.values())) for mode in model.alternatives)
    report.table(("Alternative", *table), rows)
    present(report, {"elasticities": table}, as_json)


def pivot(
    path: ModelArgument,
    share: SharesOption,
    change: Annotated[
        list[str],
        typer.Option(
            metavar="MODE:COEFFICIENT=AMOUNT",
            help="Add this to what the coefficient multiplies, such as car:b_cost=5. Repeatable.",
        ),
    ],
    as_json: JsonOption = False,
) -> None:
    """Predict a change from today's shares alone, with no sample."""
    from controller.files.choices import read_model
    from controller.reports.choice import add_shares
    from controller.reports.report import Report
    from estimators.errors import InputError

    model, observed = read_model(path), observed_shares(share)
    changes: dict[str, dict[str, float]] = {}
    for target, amount in amounts(change, "--change").items():
        mode, _, coefficient = target.rpartition(":")
        if not mode or any(typed.strip().endswith("%") for typed in change):
            raise InputError("--change takes a mode, a coefficient and an amount in its unit, as in car:b_cost=5.")
        changes.setdefault(mode, {})[coefficient] = amount
    before, after = (model.pivot(observed, made).to_dict() for made in ({}, changes))
    report = Report("Pivot-point analysis", f"{path}.")
    add_shares(report, "Shares", {"Before": before, "After": after})
    present(report, {"before": before, "shares": after}, as_json)


def register(app: typer.Typer) -> None:
    for command in (shares, calibrate, validate, elasticities, pivot):
        app.command()(command)
