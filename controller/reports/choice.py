"""Choice models, and how they predict, as reports and as JSON."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from controller.reports.figure import BLUE, ORANGE, figure, plain_text, values
from controller.reports.report import Report
from estimators.choice import ChoiceModel, Ratio, Statistics, Validation
from estimators.choice.results import ShareCheck, dropped_caution

NOTABLE_Z = 3


def number(value: float | None, spec: str = "#.4g") -> str:
    return "–" if value is None or math.isnan(value) else format(value, spec)


def p_text(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.001 else number(p_value, ".3f")


def ratios_of(model: ChoiceModel, formulas: Sequence[str] | None) -> dict[str, Ratio]:
    return model.ratios() | {formula: model.ratio(formula) for formula in formulas or ()}


def model_document(model: ChoiceModel, ratios: Mapping[str, Ratio]) -> dict[str, Any]:
    document: dict[str, Any] = {"kind": model.structure.kind, "origin": model.origin}
    if fit := model.statistics:
        document |= {"converged": True, "rho_squared": fit.rho_squared, "aic": fit.aic, "bic": fit.bic}
        document |= fit.model_dump() | {"adjusted_rho_squared": fit.adjusted_rho_squared}
    parameters = {
        name: one.model_dump() | {"t": one.t, "p_value": one.p_value} for name, one in model.parameters.items()
    }
    named = {name: ratio.model_dump(exclude_unset=True) for name, ratio in ratios.items()}
    document["lognormal"] = lognormal_coefficients(model)
    return document | {"parameters": parameters, "ratios": named, "cautions": model.cautions}


def model_report(model: ChoiceModel, ratios: Mapping[str, Ratio]) -> Report:
    fit = model.statistics
    report = Report(model.structure.kind.capitalize(), f"{model.origin.capitalize()}.")
    if fit:
        people = f" by {fit.people:,} people" if fit.people != fit.observations else ""
        report.subtitle += f" {fit.observations:,} choices{people}; converged in {fit.iterations} iterations."
    add_model(report, model, ratios)
    return report


def add_model(report: Report, model: ChoiceModel, ratios: Mapping[str, Ratio]) -> None:
    report.heading("Parameters")
    robust = "By person" if model.specification.panel else "Robust"
    lognormal = [term.name for term in model.structure.terms if term.sign]
    titles = {name: f"{name} (mean of the log)" for name in lognormal}
    titles |= {f"{name}_sd": f"{name}_sd (of the log)" for name in lognormal}
    rows = [
        (
            titles.get(name, name),
            *map(number, (p.estimate, p.std_error, p.robust_std_error)),
            number(p.t, ".2f"),
            p_text(p.p_value),
        )
        for name, p in model.parameters.items()
    ]
    report.table(("Parameter", "Estimate", "Std. error", f"{robust} s.e.", "Robust t", "p"), rows)
    if (scales := model.structure.multiplier_names) and model.covariance.names:
        report.text(f"Scales ({', '.join(scales)}) are tested against 1, and every other parameter against 0.")
    if coefficients := lognormal_coefficients(model):
        spreads = ((name, *map(number, one.values())) for name, one in coefficients.items())
        report.listing("Lognormal coefficients, over people", ("Coefficient", "Median", "Mean", "Std. dev."), spreads)
    if ratios:
        report.heading("Ratios, with 90% intervals")
        figures = (row for name, one in ratios.items() for row in _ratio_rows(name, one))
        report.table(("Ratio", "Estimate", "Low", "High"), figures)
        for name in (name for name, one in ratios.items() if one.low is None):
            report.text(f"{name} is unbounded: what it divides by may be zero, so do not rely on it.", "caution")
    if model.statistics:
        report.listing("Fit", ("Measure", "Value"), _measures(model.statistics))
    report.cautions(model.cautions)


def lognormal_coefficients(model: ChoiceModel) -> dict[str, dict[str, float]]:
    found = {}
    for term in model.structure.terms:
        if term.sign:
            median, variance = term.sign * math.exp(model.values[term.name]), model.values[f"{term.name}_sd"] ** 2
            mean = median * math.exp(variance / 2)
            found[term.name] = {"median": median, "mean": mean, "sd": abs(mean) * math.sqrt(math.expm1(variance))}
    return found


def _ratio_rows(name: str, ratio: Ratio) -> list[tuple[str, ...]]:
    mean = map(number, (ratio.mean, ratio.low, ratio.high))
    if ratio.median is None:
        return [(name, *mean)]
    median = map(number, (ratio.median, ratio.median_low, ratio.median_high))
    return [(f"{name}, median", *median), (f"{name}, mean", *mean)]


def _measures(fit: Statistics) -> list[tuple[str, str]]:
    has_indicators = fit.choice_log_likelihood != fit.log_likelihood
    measures = [
        ("Log-likelihood", fit.log_likelihood),
        ("Log-likelihood of the choices alone", fit.choice_log_likelihood if has_indicators else None),
        ("With constants only", fit.constants_log_likelihood),
        ("With equal shares", fit.null_log_likelihood),
        ("ρ² against equal shares", fit.rho_squared),
        ("Adjusted ρ²", None if has_indicators else fit.adjusted_rho_squared),
        ("AIC", fit.aic),
        ("BIC", fit.bic),
    ]
    return [(name, f"{value:.3f}") for name, value in measures if value is not None]


def add_shares(report: Report, heading: str, columns: Mapping[str, Mapping[Any, float]]) -> None:
    """Sets of shares side by side."""
    modes = list(next(iter(columns.values())))
    report.heading(heading)
    report.table(
        ("Alternative", *columns), ((mode, *(f"{one[mode]:.1%}" for one in columns.values())) for mode in modes)
    )


def validation_report(result: Validation) -> Report:
    report = Report("Validation", f"On {result.observations:,} choices.")
    report.cautions(dropped_caution(result.dropped_choices))
    report.heading("Fit")
    measures = {
        "Log-likelihood": f"{result.log_likelihood:.3f}",
        "With this sample's own constants only": f"{result.constants_log_likelihood:.3f}",
        "With equal shares": f"{result.null_log_likelihood:.3f}",
        "ρ² against equal shares": f"{result.rho_squared:.3f}",
        "Likeliest alternative was chosen": f"{result.hit_rate:.1%}",
    }
    report.table(("Measure", "Value"), measures.items())
    _add_checks(report, "Shares", result.shares)
    for segment, checks in result.segments.items():
        _add_checks(report, f"Shares in {segment}", checks)
    if result.is_worse_than_constants:
        report.text(
            "The model predicts these choices worse than their own shares alone would. "
            "Check that the data use its units and codes, and then update or refit it.",
            "verdict",
        )
    elif missed := [name for name, check in result.shares.items() if abs(check.z) > NOTABLE_Z]:
        report.text(
            f"Chance does not explain the misses for {', '.join(missed)}. Calibrate or update the model.", "verdict"
        )
    else:
        report.text(f"Every predicted share is within {NOTABLE_Z} standard errors of the observed one.", "verdict")
    return report


def _add_checks(report: Report, heading: str, checks: Mapping[str, ShareCheck]) -> None:
    rows = ((name, f"{one.observed:.1%}", f"{one.predicted:.1%}", f"{one.z:+.1f}") for name, one in checks.items())
    report.listing(heading, ("Alternative", "Observed", "Predicted", "z"), rows)
    bars = [
        {"type": "bar", "name": kind.title(), "x": list(map(plain_text, checks)), "marker": {"color": colour}}
        | {"y": values([100 * getattr(one, kind) for one in checks.values()], 1)}
        for kind, colour in (("observed", BLUE), ("predicted", ORANGE))
    ]
    report.figure(figure(bars, y="Share (%)", height=280, xaxis={"type": "category"}), "Observed and predicted shares.")
