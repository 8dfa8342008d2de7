"""What the commands that apply a choice model give."""

from collections.abc import Mapping, Sequence

from controller.reports.choice import (
    add_shares,
    model_document,
    model_report,
    number,
    p_text,
    ratios_of,
    validation_report,
)
from controller.reports.figure import values
from controller.reports.report import Report
from controller.reports.transfer import update_cautions
from controller.usecases.choice_models import Calibration, Shares
from estimators.choice import ChoiceModel, likelihood_ratio_test
from estimators.choice.borrowing import Update
from estimators.choice.results import SIGNIFICANCE, Validation


def model_result(model: ChoiceModel, formulas: Sequence[str] | None = None) -> Report:
    ratios = ratios_of(model, formulas)
    report = model_report(model, ratios)
    report.document = model_document(model, ratios)
    return report


def update_result(model: ChoiceModel, update: Update | None) -> Report:
    report = model_result(model)
    if update:
        scale, report.document["scale"] = update.scale, update.scale.model_dump()
        report.text(f"The scale is {number(scale.estimate)}, with a robust error of {number(scale.robust_std_error)}.")
    report.cautions(update_cautions(update))
    return report


def comparison_result(models: Sequence[tuple[str, ChoiceModel]]) -> Report:
    """Of two models, each with its name."""
    test = likelihood_ratio_test(models[0][1], models[1][1])
    fits = [(name, model.statistics) for name, model in models if model.statistics]
    fits.sort(key=lambda named: named[1].free_parameters)
    report = Report("Likelihood-ratio test", document=test.model_dump())
    rows = ((name, str(f.free_parameters), *(f"{x:.3f}" for x in (f.log_likelihood, f.aic, f.bic))) for name, f in fits)
    report.listing("Models", ("Model", "Parameters", "Log-likelihood", "AIC", "BIC"), rows)
    finding = "fits significantly better" if test.p_value < SIGNIFICANCE else "does not fit significantly better"
    report.text(
        f"χ² {test.statistic:.2f}, {test.degrees_of_freedom} d.f., p {p_text(test.p_value)}: {fits[1][0]} {finding}."
    )
    report.cautions(dict.fromkeys(filter(None, (model.likelihood_caution for _, model in models))))
    return report


def shares_result(overall: Shares, segments: dict[str, Shares], subtitle: str) -> Report:
    report = Report("Sample enumeration", subtitle, document={"shares": overall, "segments": segments})
    add_shares(report, "Shares", {"Everyone": overall} | segments)
    return report


def calibration_result(calibration: Calibration, segment: str | None, subtitle: str) -> Report:
    model, calibrated, before, after = calibration
    constants = {name: value for name, value in calibrated.values.items() if value != model.values.get(name)}
    report = Report("Calibration", subtitle, document={"before": before, "shares": after, "constants": constants})
    add_shares(report, f"Shares in {segment}" if segment else "Shares", {"Before": before, "After": after})
    rows = ((name, number(model.values.get(name)), number(value)) for name, value in constants.items())
    report.listing("Constants", ("Constant", "Before", "After"), rows)
    return report


def validation_result(validation: Validation) -> Report:
    report = validation_report(validation)
    report.document = validation.model_dump() | {"rho_squared": validation.rho_squared}
    return report


def elasticities_result(slopes: Mapping[str, Shares], subtitle: str) -> Report:
    table = {column: dict(zip(own, values(list(own.values()), 6), strict=True)) for column, own in slopes.items()}
    report = Report("Elasticities", subtitle, document={"elasticities": table})
    modes = next(iter(table.values()))
    rows = ((mode, *(number(own[mode], "+.3f") for own in table.values())) for mode in modes)
    report.listing("Per cent change in each share, for a rise of 1% in each column", ("Alternative", *table), rows)
    return report


def pivot_result(model: ChoiceModel, observed: Shares, changes: Mapping[str, Shares], subtitle: str) -> Report:
    before, after = (model.pivot(observed, made).to_dict() for made in ({}, changes))
    report = Report("Pivot-point analysis", subtitle, document={"before": before, "shares": after})
    add_shares(report, "Shares", {"Before": before, "After": after})
    return report
