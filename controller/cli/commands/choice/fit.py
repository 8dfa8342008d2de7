"""`curbwise choice fit`, `show` and `compare`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.choice_common import (
    DataArgument,
    ModelArgument,
    OutOption,
    RatioOption,
    SpecArgument,
    ZonesOption,
    present,
    save,
)
from controller.cli.common import HtmlOption, JsonOption
from controller.cli.destinations import require_writable


def fit(
    spec: SpecArgument,
    data: DataArgument,
    zones: ZonesOption = None,
    out: OutOption = None,
    ratio: RatioOption = None,
    html: HtmlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Estimate a multinomial, nested, mixed or latent-variable logit model."""
    from controller.cli.output import working
    from controller.files.choices import read_travellers
    from controller.reports.choice import model_document, model_report, ratios_of
    from estimators import choice
    from estimators.choice.model import parse_ratio
    from estimators.choice.structure import Structure

    require_writable([out, html], [spec, data, zones])
    specification = choice.Specification.load(spec)
    for formula in ratio or ():
        parse_ratio(specification.ratios.get(formula, formula), Structure.of(specification).names)
    with working("Reading") as stage:
        frame = read_travellers(data, specification, specification.columns(), zones)
        stage("Fitting")
        model = choice.fit(specification, frame)
    save(model, out)
    ratios = ratios_of(model, ratio)
    present(model_report(model, ratios), model_document(model, ratios), as_json, html)


def show(path: ModelArgument, ratio: RatioOption = None, html: HtmlOption = None, as_json: JsonOption = False) -> None:
    """Print a saved model, with values of time or any other ratio."""
    from controller.files.choices import read_model
    from controller.reports.choice import model_document, model_report, ratios_of

    require_writable([html], [path])
    model = read_model(path)
    ratios = ratios_of(model, ratio)
    present(model_report(model, ratios), model_document(model, ratios), as_json, html)


def compare(
    first: Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")],
    second: Annotated[Path, typer.Argument(metavar="OTHER", help="One with more or fewer parameters.")],
    as_json: JsonOption = False,
) -> None:
    """Test a model against a restriction of it, by their likelihood ratio."""
    from controller.files.choices import read_model
    from controller.reports.choice import chance
    from controller.reports.report import Report
    from estimators.choice import likelihood_ratio_test
    from estimators.choice.results import SIGNIFICANCE

    models = [read_model(first), read_model(second)]
    test = likelihood_ratio_test(*models)
    fits = [
        (str(path), model.statistics) for path, model in zip((first, second), models, strict=True) if model.statistics
    ]
    fits.sort(key=lambda named: named[1].free_parameters)
    report = Report("Likelihood-ratio test")
    report.heading("Models")
    rows = ((name, str(f.free_parameters), *(f"{x:.3f}" for x in (f.log_likelihood, f.aic, f.bic))) for name, f in fits)
    report.table(("Model", "Parameters", "Log-likelihood", "AIC", "BIC"), rows)
    finding = "fits significantly better" if test.p_value < SIGNIFICANCE else "does not fit significantly better"
    report.text(
        f"χ² {test.statistic:.2f}, {test.degrees_of_freedom} d.f., p {chance(test.p_value)}: {fits[1][0]} {finding}."
    )
    for caution in dict.fromkeys(filter(None, (model.likelihood_caution for model in models))):
        report.text(caution, "caution")
    present(report, test.model_dump(), as_json)


def register(app: typer.Typer) -> None:
    for command in (fit, show, compare):
        app.command()(command)
