"""`curbwise terminal`: the files behind `curbwise simulate terminal`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.common import JsonOption, WhereOption, conditions
from controller.cli.destinations import copy_to_edit, require_new
from controller.cli.planning_options import ForceOption, NetworkOption
from estimators.errors import InputError

group = typer.Typer(help="Describe your terminal and its passengers, for `simulate terminal`.", no_args_is_help=True)

Survey = Annotated[Path, typer.Argument(metavar="SURVEY", help="A CSV file or workbook with a row per passenger.")]
Weight = Annotated[str | None, typer.Option(metavar="COLUMN", help="Each respondent's weight.")]
Without = Annotated[
    list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Leave out these rows, such as connecting passengers.")
]


@group.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[FOLDER]", help="Where to write them.")] = Path(),
    as_json: JsonOption = False,
) -> None:
    """Write the built-in terminal.toml and passengers.toml, to edit."""
    from controller.cli.output import print_json, say
    from simulators.terminal.layout import BUILT_IN_TERMINAL
    from simulators.terminal.parties import BUILT_IN_NETWORK

    terminal, network = copy_to_edit(folder, {path.name: path for path in (BUILT_IN_TERMINAL, BUILT_IN_NETWORK)})
    if as_json:
        print_json({"terminal": str(terminal), "network": str(network)})
    else:
        say(f"Wrote {terminal} and {network}. Edit them, then run:")
        say(f"curbwise simulate terminal --flights FILE --terminal {terminal} --network {network}")


@group.command()
def ask(
    nodes: Annotated[list[str], typer.Argument(metavar="NODE...", help="Such as shops. Several give joint chances.")],
    given: Annotated[
        list[str] | None, typer.Option(metavar="NODE=STATE", help="What is known, such as class=business.")
    ] = None,
    network: NetworkOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give the exact chance of any traits or needs, given any others."""
    from itertools import product

    from controller.cli.output import print_json, print_table, say
    from simulators.terminal.parties import load_network

    tables = load_network(network)
    asked = [tables.find_node(node) for node in nodes]
    known = _by_node([(tables.find_node(node), state) for node, state in conditions(given, "--given")])
    chances = tables.query(asked, known).ravel().tolist()
    rows = list(zip(product(*(tables.nodes[node].states for node in asked)), chances, strict=True))
    assumed = [node for node in tables.ancestry([*asked, *known]) if tables.nodes[node].assumed]
    if as_json:
        answers = [{"states": dict(zip(asked, states, strict=True)), "chance": chance} for states, chance in rows]
        print_json({"given": known, "chances": answers, "assumed": assumed})
        return
    title = f"Given {', '.join(f'{node} = {state}' for node, state in known.items())}" if known else "All passengers"
    print_table(title, (*asked, "Chance"), [(*states, f"{chance:.1%}") for states, chance in rows], len(asked))
    if assumed:
        say(f"\nThis rests on assumed tables: {', '.join(assumed)}.")


@group.command()
def learn(
    survey: Survey,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write the network with its new tables.")],
    column: Annotated[
        list[str] | None, typer.Option(metavar="NODE=COLUMN", help="A node's column, if it has another name.")
    ] = None,
    code: Annotated[
        list[str] | None, typer.Option(metavar="NODE.STATE=CODES", help="The cells that mean a state: age.old=6,7.")
    ] = None,
    weight: Weight = None,
    where: WhereOption = None,
    without: Without = None,
    prior_answers: Annotated[
        float, typer.Option(min=0, max=1e6, metavar="N", help="How many answers each present row is worth.")
    ] = 10,
    network: NetworkOption = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Learn the passengers' tables from a survey.

    Each column that is named for a node is used. Answers may have gaps, and nodes with no column keep their tables.
    """
    from controller.cli.output import print_json, print_table, say, warn_of
    from controller.files.passenger_survey import Respondents, read_traits
    from controller.files.table import plain
    from estimators.bayes.learning import learn_tables
    from simulators.terminal.parties import load_network

    require_new(out, [survey, network], force)
    before = load_network(network)
    columns = _by_node([(before.find_node(node), name) for node, name in conditions(column, "--column")])
    codes: dict[str, dict[str, int]] = {}
    for target, cells in conditions(code, "--code"):
        typed_node, _, typed_state = target.partition(".")
        node = before.find_node(typed_node)
        state = before.find_state(node, typed_state)
        for cell in map(plain, cells.split(",")):
            if codes.setdefault(node, {}).setdefault(cell, state) != state:
                raise InputError(f"--code gives {cell!r} two meanings for {node}.")
    respondents = Respondents(survey, weight, conditions(where, "--where"), conditions(without, "--without"))
    answers = read_traits(respondents, before, columns, codes)
    warn_of(survey, answers.account)
    learned = learn_tables(before, answers.states, answers.weights, prior_answers, survey.name)
    after = learned.network
    out.write_text(after.as_toml(), encoding="utf-8")

    shares = {
        node: list(zip(before.nodes[node].states, before.query([node]), after.query([node]), strict=True))
        for node in answers.states
    }
    if as_json:
        nodes = {
            node: {state: {"before": old, "after": new} for state, old, new in rows} for node, rows in shares.items()
        }
        print_json({"respondents": len(answers.weights), "rounds": learned.rounds, "nodes": nodes, "out": str(out)})
        return
    rows = [(node, state, f"{old:.1%}", f"{new:.1%}") for node in shares for state, old, new in shares[node]]
    print_table(f"Learned from {len(answers.weights):,} respondents", ("Node", "State", "Before", "After"), rows, 2)
    say(f"\nWrote {out}. Use it with --network.")


@group.command("show-up")
def show_up(
    survey: Survey,
    minutes: Annotated[str | None, typer.Option(metavar="COLUMN", help="Minutes from coming to departure.")] = None,
    arrived: Annotated[str | None, typer.Option(metavar="COLUMN", help="Or the time of coming to the airport.")] = None,
    departs: Annotated[str | None, typer.Option(metavar="COLUMN", help="The flight's scheduled time.")] = None,
    long_haul: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="The rows of long-haul flights.")
    ] = None,
    weight: Weight = None,
    where: WhereOption = None,
    without: Without = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the curves to a new file, for --terminal.")
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Fit how long before their flight passengers come, from a survey."""
    import tomli_w

    from controller.cli.output import print_json, print_table, say, warn, warn_of
    from controller.files.passenger_survey import Respondents, read_show_up
    from controller.reports.terminal import label
    from estimators.demand.show_up import fit_show_up
    from estimators.errors import FitError

    require_new(out, [survey], force)
    respondents = Respondents(survey, weight, conditions(where, "--where"), conditions(without, "--without"))
    answers = read_show_up(respondents, minutes, arrived, departs, conditions(long_haul, "--long-haul"))
    warn_of(survey, answers.account)
    fits = {"all": fit_show_up(answers.minutes, answers.weights)}
    for kind, rows in answers.kinds.items():
        try:
            fits[kind] = fit_show_up(answers.minutes[rows], answers.weights[rows])
        except FitError as error:
            warn(f"{label(kind)}: {error} It gets the curve of all the answers.")
            fits[kind] = fits["all"]
    if out:
        curves = {kind: fits[kind].curve.model_dump() for kind in answers.kinds}
        out.write_text(tomli_w.dumps({"format": 1, "show_up": curves}), encoding="utf-8")
    if as_json:
        print_json({kind: fit.model_dump() for kind, fit in fits.items()})
        return
    lines = []
    for kind, fit in fits.items():
        cells = (f"{fitted:.0f} ({own:.0f})" for (_, fitted), own in zip(fit.curve, fit.surveyed, strict=True))
        lines.append((label(kind), f"{fit.answers:,}", *cells, f"{fit.mean_gap_minutes:.1f}"))
    header = "Flight", "Answers", "10th", "Median", "90th", "Mean gap"
    print_table("Percentiles of minutes before departure: the curve's (and the survey's own)", header, lines)
    if out:
        say(f"\nWrote {out}. Use it with `curbwise simulate terminal --terminal {out}`.")


def _by_node(pairs: list[tuple[str, str]]) -> dict[str, str]:
    values = dict(pairs)
    if twice := [node for node, value in pairs if values[node] != value]:
        raise InputError(f"{twice[0]} is given two values.")
    return values


def register(app: typer.Typer) -> None:
    app.add_typer(group, name="terminal")
