"""`curbwise replay`."""

import typer

from controller.cli.common import (
    ConfigOption,
    FromOption,
    HtmlOption,
    JsonOption,
    SiteOption,
    ToOption,
    open_site,
    period,
)


def replay(
    start: FromOption = None,
    end: ToOption = None,
    html: HtmlOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show what `auto` would have decided over stored history, and what that was worth.

    It never looks ahead, changes nothing and drives no sign.
    """
    from controller.cli.output import counting, print_json, print_table, say, warn
    from controller.replay import replay_site, usable_cores
    from controller.reports import replay as reporting

    here = open_site(config, site)
    result = replay_site(here, *period(start, end, here.zone), counting, usable_cores())
    if html:
        reporting.report_of(here, result).write(html)
    if as_json:
        decisions = [decision.as_sign(here.zone) for decision in result.decisions]
        print_json({"decisions": decisions, "summary": reporting.summary_document(result)})
    else:
        say(reporting.overview(result))
        if what_if := result.what_if:
            print_table(
                reporting.what_if_title(what_if), reporting.WHAT_IF_HEADER, reporting.what_if_rows(what_if, brief=True)
            )
            say(f"\n{reporting.verdict(what_if)}\n{reporting.reproduction(what_if)}")
        if html:
            say(f"Wrote {html}.")
    for caution in reporting.cautions(result):
        warn(caution)


def register(app: typer.Typer) -> None:
    app.command()(replay)
