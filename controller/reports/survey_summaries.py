"""What the survey commands print."""

from controller.reports.report import Report
from controller.reports.survey import cautions, findings_report, models_of, sample_of, tables, verdict
from estimators.support.words import counted
from estimators.survey import Evaluation, Findings, Plan
from estimators.survey.findings import penalties


def evaluation_summary(found: Evaluation) -> Report:
    report = Report(document=found.model_dump())
    for rule, situations in found.broken_rules.items():
        report.text(f"The rule {rule!r} is broken in situation {', '.join(map(str, situations))}.", "caution")
    for title, precision in (("Multinomial logit", found), ("Panel mixed logit, simulated", found.mixed)):
        if precision is None:
            continue
        rows = [
            (
                name if one.counted else f"{name} (not counted)",
                f"{one.prior:g}",
                f"{one.std_error:.4f}",
                f"{one.s_estimate:.2f}" if one.s_estimate else "",
            )
            for name, one in precision.parameters.items()
        ]
        report.listing(title, ("Parameter", "Prior", "Std. error", "S-estimate"), rows)
        report.text(f"D-error {precision.d_error:.6g}.")
        if precision is found and found.bayesian_d_error:
            report.lines(f"Bayesian D-error {found.bayesian_d_error:.6g}, over the uncertain priors.")
        if precision.s_estimate:
            blocks = counted(found.blocks, "block")
            needed = f"at least {precision.respondents:,} respondents"
            report.lines(f"S-estimate {precision.s_estimate:.2f}, so with {blocks} it needs {needed}.")
    report.text(f"Utility balance {found.utility_balance:.0%}.")
    report.lines(
        f"Cells out of level balance: {found.level_imbalance}." if found.level_imbalance else "Levels are balanced."
    )
    if found.blocks > 1:
        uneven = f"Blocks differ by at most {found.block_imbalance} in how often they show a level."
        report.lines(uneven if found.block_imbalance else "Blocks are balanced.")
    report.lines(f"Situations with a dominated alternative: {', '.join(map(str, found.dominated)) or 'none'}.")
    return report


def findings_summary(findings: Findings) -> Report:
    test = findings.panel_test
    models = {
        name: {
            **dict(model.statistics or {}),
            "parameters": {key: dict(one) for key, one in model.parameters.items()},
            "penalties": {
                key: one.model_dump(exclude_unset=True) for key, one in penalties(findings.plan, model).items()
            },
        }
        for name, model in models_of(findings).items()
    }
    best = list(models)[-1]
    document = {
        "model": best,
        "penalties": models[best]["penalties"],
        "models": models,
        "panel_test": test and dict(test),
    }
    report = Report(document=document, page=lambda: findings_report(findings))
    report.cautions(cautions(findings))
    report.lines(sample_of(findings))
    for table in tables(findings):
        report.listing(*table)
    if test:
        report.text(
            f"The panel model against the multinomial: likelihood ratio {test.statistic:.1f}, p = {test.p_value:.2g}."
        )
    if advice := verdict(findings):
        report.text(advice)
    return report


def priors_summary(findings: Findings, following: Plan) -> Report:
    priors = {name: {"mean": one.centre, "sd": one.sd} for name, one in following.priors.items()}
    report = Report(document={"priors": priors})
    report.cautions(cautions(findings))
    for name in findings.doubtful:
        report.text(
            f"{name} came out with the opposite sign, but not significantly, so it keeps its old mean.", "caution"
        )
    rows = [
        (name, f"{findings.plan.priors[name].centre:g}", f"{one.centre:g}", f"{one.sd:g}")
        for name, one in following.priors.items()
    ]
    report.listing(
        f"Priors after {sample_of(findings).rstrip('.')}", ("Parameter", "Old mean", "New mean", "New s.d."), rows
    )
    return report
