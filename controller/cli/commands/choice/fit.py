"""`curbwise choice fit`, `show` and `compare`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.choice_options import (
    DataArgument,
    ModelArgument,
    OutOption,
    RatioOption,
    SpecArgument,
    ZonesOption,
    saving,
)
from controller.cli.command import command
from controller.cli.options import HtmlOption
from controller.files.destinations import require_writable
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
def fit(
    spec: SpecArgument,
    data: DataArgument,
    zones: ZonesOption = None,
    out: OutOption = None,
    ratio: RatioOption = None,
    html: HtmlOption = None,
) -> Report:
    """Estimate a multinomial, nested, mixed or latent-variable logit model.

    std_error is the classical standard error. robust_std_error is the sandwich estimator, clustered by person if there
    is a panel. It gives t, p and the intervals, and with weights it is the only valid one.

    A nest's mu is its scale with the root's at 1, as in Biogeme, so its logsum coefficient is 1 / mu. Nests and scales
    are tested against 1. A scale below 1 means that those choices are noisier.

    A lognormal coefficient is ±exp(PARAMETER + PARAMETER_sd × a standard normal), and is reported with its median and
    its mean. Random coefficients are independent of each other. Draws are scrambled Halton draws, the same on every
    run; with several random terms, raise `draws` until the estimates settle.

    A fit that does not converge is an error, and so is a parameter that the data cannot identify.
    """
    from controller.reports.choice_results import model_result
    from controller.reports.progress import working
    from controller.usecases.choice_models import Sample, fit_model

    require_writable([out, html], [spec, data, zones])
    with working("Reading") as announce:
        model = fit_model(spec, Sample(data, zones), ratio or (), announce)
    return saving(model, out, model_result(model, ratio))


@command(commands)
def show(path: ModelArgument, ratio: RatioOption = None, html: HtmlOption = None) -> Report:
    """Print a saved model, with values of time or any other ratio."""
    from controller.files.choices import read_model
    from controller.reports.choice_results import model_result

    require_writable([html], [path])
    return model_result(read_model(path), ratio)


@command(commands)
def compare(
    first: Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")],
    second: Annotated[Path, typer.Argument(metavar="OTHER", help="One with more or fewer parameters.")],
) -> Report:
    """Test a model against a restriction of it, by their likelihood ratio."""
    from controller.files.choices import read_model
    from controller.reports.choice_results import comparison_result

    return comparison_result([(str(path), read_model(path)) for path in (first, second)])
