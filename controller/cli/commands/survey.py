"""`curbwise survey`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from controller.cli.common import HtmlOption, JsonOption
from controller.cli.destinations import require_new, require_writable
from controller.cli.planning_options import ForceOption, SeedOption

PlanArgument = Annotated[Path, typer.Argument(metavar="PLAN", help="Attributes, utilities and priors, in TOML.")]
DesignArgument = Annotated[Path, typer.Argument(metavar="DESIGN", help="A table with a row per choice situation.")]
AnswersArgument = Annotated[
    Path, typer.Argument(metavar="ANSWERS", help="A table of `respondent`, `situation` and `choice`.")
]
OutOption = Annotated[Path, typer.Option("--out", metavar="FILE", help="Where to write it.")]
MixedOption = Annotated[bool, typer.Option("--mixed", help="Also evaluate it under the plan's mixed logit.")]
DrawsOption = Annotated[
    int, typer.Option(min=10, max=20_000, metavar="N", help="For each respondent, in the panel model.")
]


def example(
    name: Annotated[Literal["transfers", "other-level"], typer.Argument(help="Which one.")],
    out: OutOption,
    force: ForceOption = False,
) -> None:
    """Write a worked example's plan, to run or to edit."""
    from controller.cli.output import say
    from estimators.survey.plan import example_path

    require_new(out, [], force)
    out.write_bytes(example_path(name).read_bytes())
    say(f"Wrote {out}.\nNext: curbwise survey design {out} --out design.csv")


def design(
    plan: PlanArgument,
    out: OutOption,
    rounds: Annotated[int, typer.Option(min=0, metavar="N", help="More give a better design, slowly.")] = 30,
    seed: SeedOption = 0,
    mixed: MixedOption = False,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Search for an efficient design, and write it as CSV."""
    from controller.cli.output import working
    from controller.cli.survey_summary import print_evaluation
    from controller.files.writing import frame_rows, save_csv
    from estimators import survey

    require_new(out, [plan], force)
    with working("Searching"):
        found = survey.find_design(survey.Plan.load(plan), seed, rounds)
        evaluation = survey.evaluate(found, mixed)
    save_csv(frame_rows(found.to_frame()), out)
    print_evaluation(evaluation, as_json)


def evaluate(
    plan: PlanArgument, design: DesignArgument, mixed: MixedOption = False, as_json: JsonOption = False
) -> None:
    """Score any design, and say how many respondents it needs."""
    from controller.cli.survey_summary import print_evaluation
    from controller.files.surveys import read_design
    from estimators import survey

    print_evaluation(survey.evaluate(read_design(plan, design), mixed), as_json)


def cards(
    plan: PlanArgument,
    design: DesignArgument,
    html: Annotated[Path | None, typer.Option("--html", metavar="FILE", help="Write a page to print instead.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Print the choice cards as CSV, or write them as a printable page."""
    import sys
    from dataclasses import asdict

    from controller.cli.output import print_json
    from controller.files.export import write_csv
    from controller.files.surveys import read_design
    from controller.reports.cards import cards_page, cards_table
    from estimators.survey import choice_cards

    require_writable([html], [plan, design])
    found = read_design(plan, design)
    if html:
        html.write_text(cards_page(found), encoding="utf-8")
    if as_json:
        print_json({"cards": list(map(asdict, choice_cards(found)))})
    elif not html:
        write_csv(cards_table(found), sys.stdout)


def simulate(
    plan: PlanArgument,
    design: DesignArgument,
    out: OutOption,
    respondents: Annotated[int, typer.Option(min=1, metavar="N", help="Each answers one block.")] = 300,
    seed: SeedOption = 0,
    force: ForceOption = False,
) -> None:
    """Write simulated answers from people who choose as the priors say."""
    from controller.cli.output import say
    from controller.files.surveys import read_design
    from controller.files.writing import frame_rows, save_csv
    from estimators.survey import simulate_answers

    require_new(out, [plan, design], force)
    answers = simulate_answers(read_design(plan, design), respondents, seed)
    save_csv(frame_rows(answers), out)
    say(f"Wrote {len(answers):,} simulated answers to {out}.")


def fit(
    plan: PlanArgument,
    design: DesignArgument,
    answers: AnswersArgument,
    draws: DrawsOption = 500,
    html: HtmlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Fit the answers, and report the penalties with their intervals."""
    from controller.cli.output import working
    from controller.cli.survey_summary import print_findings
    from controller.files.surveys import read_answers, read_design
    from controller.reports.survey import findings_report
    from estimators.survey import analyse

    require_writable([html], [plan, design, answers])
    with working("Fitting"):
        findings = analyse(read_design(plan, design), read_answers(answers), draws)
    if html:
        findings_report(findings).write(html)
    print_findings(findings, as_json)


def refine(
    plan: PlanArgument,
    design: DesignArgument,
    answers: AnswersArgument,
    out: OutOption,
    draws: DrawsOption = 500,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write the next plan, with a pilot's estimates as its priors."""
    import tomli_w

    from controller.cli.output import working
    from controller.cli.survey_summary import print_priors
    from controller.files.surveys import read_answers, read_design
    from estimators.survey import analyse

    require_new(out, [plan, design, answers], force)
    with working("Fitting"):
        findings = analyse(read_design(plan, design), read_answers(answers), draws)
    following = findings.next_plan()
    out.write_text(tomli_w.dumps({"format": 1} | following.model_dump(exclude_defaults=True)), encoding="utf-8")
    print_priors(findings, following, as_json)


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Design a stated-preference survey, and measure penalties from it.", no_args_is_help=True)
    for command in (example, design, evaluate, cards, simulate, fit, refine):
        group.command()(command)
    app.add_typer(group, name="survey")
