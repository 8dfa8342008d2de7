"""`curbwise choice shares`, `calibrate`, `validate`, `elasticities` and `pivot`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.choice_options import (
    DataArgument,
    ModelArgument,
    OutOption,
    SegmentOption,
    SharesOption,
    ZonesOption,
    observed_shares,
    saving,
    utility_changes,
)
from controller.cli.command import command
from controller.cli.options import HtmlOption
from controller.files.destinations import require_writable
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
def shares(
    path: ModelArgument,
    data: DataArgument,
    zones: ZonesOption = None,
    probabilities: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each traveller's probabilities as CSV.")
    ] = None,
) -> Report:
    """Predict shares by sample enumeration. The data need no choices.

    To forecast a new mode from a model with `scales`, give it the real trips with that mode's columns filled in.
    """
    from controller.reports.choice_results import shares_result
    from controller.usecases.choice_models import Sample, predict_shares

    require_writable([probabilities], [path, data, zones])
    return shares_result(*predict_shares(path, Sample(data, zones), probabilities), f"{path} on {data}.")


@command(commands)
def calibrate(
    path: ModelArgument,
    data: DataArgument,
    share: SharesOption,
    segment: SegmentOption = None,
    zones: ZonesOption = None,
    out: OutOption = None,
) -> Report:
    """Move the constants until the model gives the observed shares.

    Shares with a % sign must add up to 100, and others are rescaled. Missing constants are added.
    """
    from controller.reports.choice_results import calibration_result
    from controller.usecases.choice_models import Sample, calibrate_model

    require_writable([out], [data, zones])
    calibration = calibrate_model(path, Sample(data, zones), observed_shares(share), segment)
    report = calibration_result(calibration, segment, f"{path} on {data}.")
    if not out:
        report.text("Nothing was saved. To keep this model, add --out FILE.")
    return saving(calibration.calibrated, out, report)


@command(commands)
def validate(path: ModelArgument, data: DataArgument, zones: ZonesOption = None, html: HtmlOption = None) -> Report:
    """Compare a model's predictions with the choices in other data."""
    from controller.reports.choice_results import validation_result
    from controller.usecases.choice_models import Sample, validate_model

    require_writable([html], [path, data, zones])
    return validation_result(validate_model(path, Sample(data, zones)))


@command(commands)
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
) -> Report:
    """Direct and cross elasticities of the shares."""
    from controller.reports.choice_results import elasticities_result
    from controller.usecases.choice_models import Sample, share_elasticities

    return elasticities_result(share_elasticities(path, Sample(data, zones), column, segment), f"{path} on {data}.")


@command(commands)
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
) -> Report:
    """Predict a change from today's shares alone, with no sample.

    It takes multinomial and nested models, and works at a scale of 1.
    """
    from controller.files.choices import read_model
    from controller.reports.choice_results import pivot_result

    return pivot_result(read_model(path), observed_shares(share), utility_changes(change), f"{path}.")
