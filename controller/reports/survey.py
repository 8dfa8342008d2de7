"""What a survey found, for the terminal and as a report."""

from collections.abc import Iterator

from controller.reports.figure import BLUE, figure, plain_text
from controller.reports.report import Report
from estimators.choice import ChoiceModel, Ratio
from estimators.survey.findings import Findings, penalties

SITE_SETTING = "diversion_penalty_minutes"
TRANSFERS = ("one_transfer", "two_transfers")


def models_of(findings: Findings) -> dict[str, ChoiceModel]:
    return {"multinomial": findings.multinomial} | ({"panel": findings.panel} if findings.panel else {})


def sample_of(findings: Findings) -> str:
    statistics = findings.multinomial.statistics
    assert statistics is not None
    return f"{statistics.observations:,} answers from {statistics.people:,} respondents."


def tables(findings: Findings) -> Iterator[tuple[str, list[str], list[list[str]]]]:
    models = models_of(findings)
    titles, found = [name.capitalize() for name in models], [model.parameters for model in models.values()]
    rows = [
        [
            name,
            *(f"{one[name].estimate:.4f} ({one[name].robust_std_error:.4f})" if name in one else "" for one in found),
        ]
        for name in (*findings.plan.priors, *(findings.plan.spreads if findings.panel else ()))
    ]
    rows.append(["Log-likelihood", *(f"{m.statistics.log_likelihood:.2f}" for m in models.values() if m.statistics)])
    yield "Estimates, with standard errors clustered by respondent", ["Parameter", *titles], rows
    if findings.plan.penalties:
        each = [penalties(findings.plan, model) for model in models.values()]
        rows = [[name, *(_with_interval(one[name]) for one in each)] for name in findings.plan.penalties]
        yield "Penalties in equivalent minutes, with 90% intervals", ["Penalty", *titles], rows


def cautions(findings: Findings) -> Iterator[str]:
    if rejected := findings.choices.attrs.get("rejected"):
        yield f"Submissions that were rejected on review were left out: {rejected:,}."
    if findings.unanswered:
        yield f"Cards with no choice were left out: {findings.unanswered:,}."
    if findings.panel_failure:
        yield f"The panel model could not be fitted, so these results are the multinomial's. {findings.panel_failure}"


def verdict(findings: Findings) -> str | None:
    """What to do about the site's setting, if the plan measures it."""
    found = findings.penalties
    if (penalty := found.get(SITE_SETTING)) is None:
        return _transfer_verdict([found[name] for name in TRANSFERS]) if found.keys() >= set(TRANSFERS) else None
    if penalty.low is None or penalty.low <= 0:
        return (
            f"These answers do not show that {SITE_SETTING} is above zero. Keep the site's value, and ask more people."
        )
    return f"In the site's table in curbwise.toml, set:\n{SITE_SETTING} = {penalty.mean:.1f}"


def _transfer_verdict(pair: list[Ratio]) -> str:
    if any(one.low is None or one.low <= 0 for one in pair):
        return "These answers do not show that both transfer penalties are above zero. Ask more people."
    minutes = ", ".join(f"{one.mean:.1f}" for one in pair)
    return f"Under [passengers] or [employees] in the airport's file, set:\ntransfer_penalty_minutes = [{minutes}]"


def findings_report(findings: Findings) -> Report:
    report = Report(findings.plan.title, sample_of(findings))
    if advice := verdict(findings):
        report.text(advice, "verdict")
    report.cautions(cautions(findings))
    bounded = [
        (name, p.mean, p.low, p.high)
        for name, p in findings.penalties.items()
        if p.low is not None and p.high is not None
    ]
    if bounded:
        trace = {
            "mode": "markers",
            "y": [plain_text(name.replace("_", " ")) for name, *_ in bounded],
            "x": [round(mean, 2) for _, mean, _, _ in bounded],
            "error_x": {
                "array": [round(high - mean, 2) for _, mean, _, high in bounded],
                "arrayminus": [round(mean - low, 2) for _, mean, low, _ in bounded],
            },
            "marker": {"color": BLUE, "size": 10},
        }
        axes = {"xaxis": {"rangemode": "tozero"}, "yaxis": {"autorange": "reversed", "type": "category"}}
        chart = figure([trace], "Equivalent minutes", "", 140 + 45 * len(bounded), **axes)
        report.figure(chart, f"Each penalty with its 90% interval, from the {list(models_of(findings))[-1]} model.")
    for table in reversed(list(tables(findings))):
        report.listing(*table)
    return report


def _with_interval(penalty: Ratio) -> str:
    interval = "unbounded" if penalty.low is None else f"{penalty.low:.1f} to {penalty.high:.1f}"
    return f"{penalty.mean:.1f} ({interval})"
