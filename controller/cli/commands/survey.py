"""`curbwise survey`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from controller.cli.command import command
from controller.cli.options import ForceOption, HtmlOption, SeedOption
from controller.files.destinations import require_new, require_writable
from controller.reports.report import Report, told

commands = typer.Typer(
    name="survey", help="Design a stated-preference survey, and measure penalties from it.", no_args_is_help=True
)

PlanArgument = Annotated[Path, typer.Argument(metavar="PLAN", help="Attributes, utilities and priors, in TOML.")]
DesignArgument = Annotated[Path, typer.Argument(metavar="DESIGN", help="A table with a row per choice situation.")]
AnswersArgument = Annotated[
    Path,
    typer.Argument(metavar="ANSWERS", help="A form's export, or a table of `respondent`, `situation` and `choice`."),
]
OutOption = Annotated[Path, typer.Option("--out", metavar="FILE", help="Where to write it.")]
MixedOption = Annotated[bool, typer.Option("--mixed", help="Also evaluate it under the plan's mixed logit.")]
DrawsOption = Annotated[
    int, typer.Option(min=10, max=20_000, metavar="N", help="For each respondent, in the panel model.")
]


@command(commands)
def example(
    name: Annotated[Literal["transfers", "other-level", "rail"], typer.Argument(help="Which one.")],
    out: OutOption,
    force: ForceOption = False,
) -> Report:
    """Write a worked example's plan, to run or to edit."""
    from estimators.survey.plan import example_path

    require_new(out, [], force)
    out.write_bytes(example_path(name).read_bytes())
    return told({"plan": str(out)}, f"Wrote {out}.", f"Next: curbwise survey design {out} --out design.csv")


@command(commands)
def design(
    plan: PlanArgument,
    out: OutOption,
    rounds: Annotated[int, typer.Option(min=0, metavar="N", help="More give a better design, slowly.")] = 30,
    seed: SeedOption = 0,
    mixed: MixedOption = False,
    force: ForceOption = False,
) -> Report:
    """Search for an efficient design, and write it as CSV.

    `survey example` writes a plan to start from. These are its keys:

    \b
    situations        The number of cards, up to 600.
    blocks            Each respondent answers one block. Default: 1.
    attributes        Each has a label and levels, and may have a unit, a prefix
                      or words. With pivot = "QUESTION", a form multiplies its
                      levels by that answer over the typical one.
    alternatives      Each has a label, a utility, and any levels of its own.
    priors            For each parameter: a number, mean and sd, or low and high.
                      Any distribution makes the search Bayesian.
    constraints       Conditions on every card, over ALTERNATIVE_ATTRIBUTE.
    level_balance     Use each level equally often. Default: true.
    allow_dominated   Allow an alternative that is better in no respect.
    max_probability   No alternative may be likelier than this. Default: 1.
    random            A coefficient's standard deviation between people.
    error_components  An error that some alternatives share, with its sd.
    totals            Sums of attributes to show on a card.
    penalties         Expressions over the parameters, to report in minutes.
    present_trip      A form's first questions, each with choices, or else with a
                      typical number. A pivot follows it from low to high.
    comparisons       The alternatives to offer, and `when`, by those answers.

    The search optimises for the multinomial logit, on whole cards at the typical trip. It finds a good design, not
    provably the best. `survey evaluate --help` explains the score.
    """
    from controller.reports.progress import working
    from controller.reports.survey_summaries import evaluation_summary
    from controller.usecases.surveys import write_design

    require_new(out, [plan], force)
    with working("Searching"):
        return evaluation_summary(write_design(plan, out, seed, rounds, mixed))


@command(commands)
def evaluate(plan: PlanArgument, design: DesignArgument, mixed: MixedOption = False) -> Report:
    """Score any design, and say how many respondents it needs.

    The design needs a column for each ALTERNATIVE_ATTRIBUTE. `situation` and `block` are optional.

    The D-error measures the estimates' variance if the design were answered once. Lower is better, under one plan. The
    Bayesian D-error is its mean over uncertain priors. The S-estimate is how often the whole design must be answered
    for every parameter to reach t = 1.96; rounded up and multiplied by the blocks, it gives the fewest respondents. A
    constant counts in these only if a penalty uses it. Utility balance is 100% where all alternatives are equally
    likely.

    --mixed simulates 6,000 respondents, so its figures are good to a few per cent.
    """
    from controller.files.surveys import read_design
    from controller.reports.survey_summaries import evaluation_summary
    from estimators import survey

    return evaluation_summary(survey.evaluate(read_design(plan, design), mixed))


@command(commands)
def cards(
    plan: PlanArgument,
    design: DesignArgument,
    page: Annotated[Path | None, typer.Option("--html", metavar="FILE", help="Write a page to print instead.")] = None,
) -> Report:
    """Print the choice cards as CSV, or write them as a printable page."""
    from controller.files.surveys import read_design
    from controller.reports.cards import cards_report

    require_writable([page], [plan, design])
    return cards_report(read_design(plan, design), page)


@command(commands)
def form(plan: PlanArgument, design: DesignArgument, out: OutOption, force: ForceOption = False) -> Report:
    """Write the survey as an XLSForm (.xlsx), for ODK or KoboToolbox.

    The form draws a block at random, asks the plan's present_trip questions, and then shows a card on each screen. It
    carries a fingerprint of its design, so `survey fit` refuses answers to another. Priors and penalties may change
    after fielding.
    """
    from controller.usecases.surveys import write_design_form

    require_new(out, [plan, design], force)
    write_design_form(plan, design, out)
    advice = f"Upload it, export its submissions, and run: curbwise survey fit {plan} {design} EXPORT"
    return told({"form": str(out)}, f"Wrote {out}.", advice)


@command(commands)
def simulate(
    plan: PlanArgument,
    design: DesignArgument,
    out: OutOption,
    respondents: Annotated[int, typer.Option(min=1, metavar="N", help="Each answers one block.")] = 300,
    seed: SeedOption = 0,
    force: ForceOption = False,
) -> Report:
    """Write simulated answers from people who choose as the priors say."""
    from controller.usecases.surveys import write_simulated_answers

    require_new(out, [plan, design], force)
    count = write_simulated_answers(plan, design, out, respondents, seed)
    return told({"answers": count, "out": str(out)}, f"Wrote {count:,} simulated answers to {out}.")


@command(commands)
def fit(
    plan: PlanArgument,
    design: DesignArgument,
    answers: AnswersArgument,
    draws: DrawsOption = 500,
    html: HtmlOption = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the model, for an airport's file.")] = None,
    choices: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write each answer beside its card's levels, for `choice fit`.")
    ] = None,
    force: ForceOption = False,
) -> Report:
    """Fit the answers, and report the penalties with their intervals.

    In a table of answers, `situation` is the card's number, and `choice` is an alternative's name, label or place from
    1. Where a card showed only some alternatives, add a column `offered`, such as direct+one. Where its levels were
    pivoted, add a column named after the question. Blank choices and rejected submissions are left out and counted.

    It fits a multinomial logit, and a panel model if the plan has `random` or `error_components`. Standard errors are
    clustered by respondent, and intervals are 90%.
    """
    from controller.reports.progress import working
    from controller.reports.survey_summaries import findings_summary
    from controller.usecases.surveys import fit_answers

    require_writable([html, out, choices], [plan, design, answers])
    require_new(out, [], force)
    with working("Fitting"):
        return findings_summary(fit_answers(plan, design, answers, draws, out, choices))


@command(commands)
def refine(
    plan: PlanArgument,
    design: DesignArgument,
    answers: AnswersArgument,
    out: OutOption,
    draws: DrawsOption = 500,
    force: ForceOption = False,
) -> Report:
    """Write the next plan, with a pilot's estimates as its priors.

    Each estimate and its standard error become a normal prior. The new plan does not keep the old one's comments.
    """
    from controller.reports.progress import working
    from controller.reports.survey_summaries import priors_summary
    from controller.usecases.surveys import write_next_plan

    require_new(out, [plan, design, answers], force)
    with working("Fitting"):
        return priors_summary(*write_next_plan(plan, design, answers, out, draws))
