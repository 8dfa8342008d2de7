"""`curbwise replay`."""

import typer

from controller.cli.common import (
    ConfigOption,
    FromOption,
    JsonOption,
    SiteOption,
    ToOption,
    open_site,
    period,
)
from estimators.errors import InputError
from estimators.vocabulary import DIVERSIONS, INTERVAL


def replay(
    start: FromOption = None,
    end: ToOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what `auto` would have decided over stored history.

    It never looks ahead, changes nothing and drives no sign.
    """
    from collections import Counter

    from controller import replay as replaying
    from controller.cli.output import counting, print_json, print_table

    here = open_site(config, site)
    rules = here.rules(here.load_model())
    with here.open_journal() as journal:
        history, first = replaying.load_period(journal, rules, *period(start, end, here.zone))
    if rules.curves is None:
        raise InputError("This site's critical speeds are not known yet. Run `curbwise fit` first.")
    decisions = list(counting(replaying.replay(history, rules, first), "Replaying", (history.end - first) // INTERVAL))
    counts = Counter(decision.message for decision in decisions)
    hours_lit = {message: counts[message] / 4 for message in DIVERSIONS}
    if as_json:
        print_json({"decisions": [d.as_sign(here.zone) for d in decisions], "summary": {"hours_lit": hours_lit}})
    else:
        rows = [(message.label, f"{hours:g}") for message, hours in hours_lit.items()]
        print_table(f"{len(decisions):,} decisions", ("Message", "Hours lit"), rows)


def register(app: typer.Typer) -> None:
    app.command()(replay)
