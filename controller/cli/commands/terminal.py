"""`curbwise terminal`: the files behind `curbwise simulate terminal`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.command import command
from controller.cli.options import ForceOption, NetworkOption, OptionGroup, WhereOption, conditions
from controller.files.destinations import copy_to_edit, require_new
from controller.reports.report import Report, told

if TYPE_CHECKING:
    from controller.files.passenger_survey import Respondents

commands = typer.Typer(
    name="terminal", help="Describe your terminal and its passengers, for `simulate terminal`.", no_args_is_help=True
)

Survey = Annotated[Path, typer.Argument(metavar="SURVEY", help="A CSV file or workbook with a row per passenger.")]
Weight = Annotated[str | None, typer.Option(metavar="COLUMN", help="Each respondent's weight.")]
Without = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Leave out these rows, such as connecting passengers.")
]


@dataclass(frozen=True)
class RespondentOptions(OptionGroup):
    weight: Weight = None
    where: WhereOption = None
    without: Without = None

    def of(self, survey: Path) -> "Respondents":
        from controller.files.passenger_survey import Respondents

        return Respondents(survey, self.weight, conditions(self.where), conditions(self.without, "--without"))


@command(commands)
def init(folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where to write them.")] = Path()) -> Report:
    """Write the built-in terminal.toml and passengers.toml, to edit."""
    from simulators.terminal.layout import BUILT_IN_TERMINAL
    from simulators.terminal.parties import BUILT_IN_NETWORK

    terminal, network = copy_to_edit(folder, {path.name: path for path in (BUILT_IN_TERMINAL, BUILT_IN_NETWORK)})
    return told(
        {"terminal": str(terminal), "network": str(network)},
        f"Wrote {terminal} and {network}. Edit them, then run:",
        f"curbwise simulate terminal --flights FILE --terminal {terminal} --network {network}",
    )


@command(commands)
def ask(
    nodes: Annotated[list[str], typer.Argument(metavar="NODE...", help="Such as shops. Several give joint chances.")],
    given: Annotated[
        list[str] | None, typer.Option(metavar="NODE=STATE", help="What is known, such as class=business.")
    ] = None,
    network: NetworkOption = None,
) -> Report:
    """Give the exact chance of any traits or needs, given any others."""
    from controller.reports.passengers import chances_report
    from controller.usecases.passengers import ask_network
    from simulators.terminal.parties import load_network

    return chances_report(ask_network(load_network(network), nodes, conditions(given, "--given")))


@command(commands)
def learn(
    survey: Survey,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the network with its new tables.")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="NODE=COLUMN", help="A node's column, if it has another name.")
    ] = None,
    code: Annotated[
        list[str] | None, typer.Option(metavar="NODE.STATE=CODES", help="The cells that mean a state: age.old=6,7.")
    ] = None,
    prior_answers: Annotated[
        float, typer.Option(min=0, max=1e6, metavar="N", help="How many answers each present row is worth.")
    ] = 10,
    network: NetworkOption = None,
    force: ForceOption = False,
    *,
    respondents: RespondentOptions,
) -> Report:
    """Learn the passengers' tables from a survey.

    Each column that is named for a node is used. Answers may have gaps, and nodes with no column keep their tables.

    Blanks and unlisted codes are gaps. A survey records what people did, and a need is what they want, so simulated use
    comes out lower where time is short.
    """
    from controller.reports.passengers import learning_report
    from controller.reports.text import warn
    from controller.usecases.passengers import learn_network
    from simulators.terminal.parties import load_network

    require_new(out, [survey, network], force)
    columns, codes = conditions(column, "--column"), conditions(code, "--code")
    learning = learn_network(load_network(network), respondents.of(survey), columns, codes, prior_answers, out, warn)
    return learning_report(learning, out)


@command(commands, "show-up")
def show_up(
    survey: Survey,
    minutes: Annotated[str | None, typer.Option(metavar="COLUMN", help="Minutes from coming to departure.")] = None,
    arrived: Annotated[str | None, typer.Option(metavar="COLUMN", help="Or the time of coming to the airport.")] = None,
    departs: Annotated[str | None, typer.Option(metavar="COLUMN", help="The flight's scheduled time.")] = None,
    long_haul: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="The rows of long-haul flights.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the curves to a new file, for --terminal.")
    ] = None,
    force: ForceOption = False,
    *,
    respondents: RespondentOptions,
) -> Report:
    """Fit how long before their flight passengers come, from a survey.

    The curve is a shifted log-normal, fitted to the survey's 5th to 95th percentiles. Leave out connecting passengers
    with --without. A kind of flight with under 30 answers gets the curve of all, and answers over 12 hours before the
    flight are set aside.
    """
    from controller.reports.passengers import show_up_report
    from controller.reports.text import warn
    from controller.usecases.passengers import ShowUpColumns, fit_show_up_curves

    require_new(out, [survey], force)
    columns = ShowUpColumns(minutes, arrived, departs, conditions(long_haul, "--long-haul"))
    return show_up_report(fit_show_up_curves(respondents.of(survey), columns, out, warn), out)
