"""`curbwise choice transfer` and `update`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from controller.cli.choice_common import (
    ModelArgument,
    OutOption,
    SpecArgument,
    ZonesOption,
    present,
    save,
)
from controller.cli.common import HtmlOption, JsonOption
from controller.cli.destinations import require_writable
from estimators.errors import FitError

LocalArgument = Annotated[Path, typer.Argument(metavar="LOCAL", help="The survey from where it would be used.")]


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
    as_json: JsonOption = False,
) -> None:
    """Test whether another airport's model holds here, and write the one to use."""
    from controller.cli.output import warn, working
    from controller.files.choices import read_travellers
    from controller.reports.transfer import transfer_document, transfer_report
    from estimators import choice

    require_writable([out, html], [spec, base, local, base_zones, local_zones])
    specification = choice.Specification.load(spec)
    with working("Fitting both samples"):
        there = read_travellers(base, specification, specification.columns(), base_zones)
        here = read_travellers(local, specification, specification.columns(indicators=False), local_zones)
        result = choice.transfer(specification, there, here)
    if result.recommended and not (out or as_json):
        warn("No model will be written. To keep the recommended one, add --out FILE.")
    present(transfer_report(result, str(base), str(local)), transfer_document(result), as_json, html)
    if out and use and choice.Candidate(use) not in result.models:
        raise FitError(f"There is no {use} model to save. There are: {', '.join(result.models)}.")
    if out:
        save(result.models[choice.Candidate(use)] if use else result.model, out)


def update(
    path: ModelArgument,
    local: LocalArgument,
    refit: Annotated[
        bool, typer.Option("--refit", help="Estimate all the utilities again, under the borrowed structural equation.")
    ] = False,
    zones: ZonesOption = None,
    out: OutOption = None,
    html: HtmlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a borrowed model local constants and scale, without the survey that it came from."""
    from controller.files.choices import read_application
    from controller.reports.choice import model_document, model_report, number
    from controller.reports.transfer import update_cautions
    from estimators import choice

    require_writable([out, html], [path, local, zones])
    borrowed, frame = read_application(path, local, zones, choices=True)
    result = None if refit else choice.update(borrowed, frame)
    model = result.model if result else choice.refit_choices(borrowed, frame)
    save(model, out)
    report, document = model_report(model, model.ratios()), model_document(model, model.ratios())
    if result:
        scale, document["scale"] = result.scale, result.scale.model_dump()
        report.text(f"The scale is {number(scale.estimate)}, with a robust error of {number(scale.robust_std_error)}.")
    for caution in update_cautions(result):
        report.text(caution, "caution")
    present(report, document, as_json, html)


def register(app: typer.Typer) -> None:
    for command in (transfer, update):
        app.command()(command)
