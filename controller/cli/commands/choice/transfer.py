"""`curbwise choice transfer` and `update`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from controller.cli.choice_options import ModelArgument, OutOption, SpecArgument, ZonesOption, saving
from controller.cli.command import command
from controller.cli.options import HtmlOption
from controller.files.destinations import require_writable
from controller.reports.report import Report

commands = typer.Typer()

LocalArgument = Annotated[Path, typer.Argument(metavar="LOCAL", help="The survey from where it would be used.")]


@command(commands)
def transfer(
    spec: SpecArgument,
    base: Annotated[Path, typer.Argument(metavar="BASE", help="The survey from where the model is borrowed.")],
    local: LocalArgument,
    base_zones: Annotated[Path | None, typer.Option(metavar="FILE", help="The base's times and costs.")] = None,
    local_zones: Annotated[Path | None, typer.Option(metavar="FILE", help="The local times and costs.")] = None,
    out: OutOption = None,
    use: Annotated[
        Literal["borrowed", "updated", "pooled", "refitted", "local"] | None,
        typer.Option(help="Save this model instead of the recommended one."),
    ] = None,
    html: HtmlOption = None,
) -> Report:
    """Test whether another airport's model holds here, and write the one to use.

    The transfer index is (borrowed − constants only) / (local − constants only), where each term is a log-likelihood of
    the local choices. It is null if the local model is no better than constants. [population_shares] describes the base
    alone, so weight the local survey with `weight`.

    A pooled model fits each local parameter as the base's plus a difference. A parameter does not transfer if its
    difference is significant at 5%, with robust errors and Holm's correction.

    It recommends the first of these models that applies and that beats constants alone:

    \b
    borrowed  Nothing differs, and the index is at least 0.8.
    updated   Only the constants and one common scale differ.
    local     The trade-offs differ, so the local sample is fitted alone.
    refitted  They differ, and the local survey has no indicators.
    pooled    They differ, and the local sample is too small to fit alone.
    """
    from controller.reports.progress import working
    from controller.reports.transfer import transfer_document, transfer_report
    from controller.usecases.choice_models import Sample, transfer_model
    from estimators.choice import Candidate

    require_writable([out, html], [spec, base, local, base_zones, local_zones])
    with working("Fitting both samples"):
        result = transfer_model(spec, Sample(base, base_zones), Sample(local, local_zones))
    report = transfer_report(result, str(base), str(local))
    report.document = transfer_document(result)
    chosen = Candidate(use) if use else result.recommended
    if not out:
        if result.recommended:
            report.notices.append("No model will be written. To keep the recommended one, add --out FILE.")
    elif chosen in result.models:
        saving(result.models[chosen], out, report)
    elif use:
        report.fail(f"There is no {use} model to save. There are: {', '.join(result.models)}.")
    else:
        report.fail("No model is recommended: none predicts the local choices better than constants alone.")
    return report


@command(commands)
def update(
    path: ModelArgument,
    local: LocalArgument,
    refit: Annotated[
        bool, typer.Option("--refit", help="Estimate all the utilities again, under the borrowed structural equation.")
    ] = False,
    zones: ZonesOption = None,
    out: OutOption = None,
    html: HtmlOption = None,
) -> Report:
    """Give a borrowed model local constants and scale, without the survey that it came from."""
    from controller.reports.choice_results import update_result
    from controller.usecases.choice_models import Sample, update_model

    require_writable([out, html], [path, local, zones])
    model, result = update_model(path, Sample(local, zones), refit)
    return saving(model, out, update_result(model, result))
