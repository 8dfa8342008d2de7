"""What the survey commands print."""

from controller.cli.output import print_json, print_table, say, warn
from controller.reports.survey import cautions, models_of, sample_of, tables, verdict
from estimators.survey import Evaluation, Findings, Plan
from estimators.survey.findings import penalties


def print_evaluation(found: Evaluation, as_json: bool) -> None:
    for rule, situations in found.broken_rules.items():
        warn(f"The rule {rule!r} is broken in situation {', '.join(map(str, situations))}.")
    if as_json:
        print_json(found.model_dump())
        return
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
        print_table(title, ("Parameter", "Prior", "Std. error", "S-estimate"), rows)
        say(f"\nD-error {precision.d_error:.6g}.")
        if precision is found and found.bayesian_d_error:
            say(f"Bayesian D-error {found.bayesian_d_error:.6g}, over the uncertain priors.")
        if precision.s_estimate:
            blocks = f"{found.blocks} block{'s' * (found.blocks > 1)}"
            needed = f"at least {precision.respondents:,} respondents"
            say(f"S-estimate {precision.s_estimate:.2f}, so with {blocks} it needs {needed}.")
    say(f"\nUtility balance {found.utility_balance:.0%}.")
    say(f"Cells out of level balance: {found.level_imbalance}." if found.level_imbalance else "Levels are balanced.")
    if found.blocks > 1:
        uneven = f"Blocks differ by at most {found.block_imbalance} in how often they show a level."
        say(uneven if found.block_imbalance else "Blocks are balanced.")
    say(f"Situations with a dominated alternative: {', '.join(map(str, found.dominated)) or 'none'}.")


def print_findings(findings: Findings, as_json: bool) -> None:
    for caution in cautions(findings):
        warn(caution)
    test = findings.panel_test
    if as_json:
        models = {
            name: {
                **dict(model.statistics or {}),
                "parameters": {key: dict(one) for key, one in model.parameters.items()},
                "penalties": {key: dict(one) for key, one in penalties(findings.plan, model).items()},
            }
            for name, model in models_of(findings).items()
        }
        best = list(models)[-1]
        print_json(
            {"model": best, "penalties": models[best]["penalties"], "models": models, "panel_test": test and dict(test)}
        )
        return
    say(sample_of(findings))
    for table in tables(findings):
        print_table(*table)
    if test:
        say(
            f"\nThe panel model against the multinomial: likelihood ratio {test.statistic:.1f}, p = {test.p_value:.2g}."
        )
    if advice := verdict(findings):
        say(f"\n{advice}")


def print_priors(findings: Findings, following: Plan, as_json: bool) -> None:
    for caution in cautions(findings):
        warn(caution)
    for name in findings.doubtful:
        warn(f"{name} came out with the opposite sign, but not significantly, so it keeps its old mean.")
    if as_json:
        print_json({"priors": {name: {"mean": one.centre, "sd": one.sd} for name, one in following.priors.items()}})
        return
    rows = [
        (name, f"{findings.plan.priors[name].centre:g}", f"{one.centre:g}", f"{one.sd:g}")
        for name, one in following.priors.items()
    ]
    print_table(
        f"Priors after {sample_of(findings).rstrip('.')}", ("Parameter", "Old mean", "New mean", "New s.d."), rows
    )
