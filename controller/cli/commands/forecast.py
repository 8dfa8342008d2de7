"""`curbwise forecast`."""

from pathlib import Path
from typing import Annotated

import typer

from controller.cli.calendar_options import EntryOptions
from controller.cli.command import command
from controller.cli.options import FromOption, HtmlOption, SiteOptions
from controller.reports.report import Report
from estimators.errors import InputError

DEFAULT_HOURS = 3

commands = typer.Typer()


@command(commands)
def forecast(
    day: Annotated[str | None, typer.Option(metavar="DATE", help="The whole of this day, such as 2026-06-01.")] = None,
    start: FromOption = None,
    hours: Annotated[
        float | None, typer.Option(min=0.25, max=168, metavar="N", help="How far ahead. Default: 3, or all of --day.")
    ] = None,
    scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Set a ground-access scenario beside it.")
    ] = None,
    replaces: Annotated[
        int | None, typer.Option("--entry", metavar="N", help="The entry options change this calendar entry.")
    ] = None,
    html: HtmlOption = None,
    *,
    entry: EntryOptions,
    site: SiteOptions,
) -> Report:
    """Forecast the demand on each roadway, and the messages that it would bring.

    It starts now, or where the stored data ends. Flights alone are enough for a first forecast.
    Given a calendar entry's options, it shows what that entry would do on the days that it touches, and saves nothing.

    An entry's comparison covers a week at most, and is under `with_entry` in the JSON. Messages are worked out every 15
    minutes, whatever the site's step. In shadow mode, the jams and delay are those under a dark sign.
    """
    from controller.files.times import parse_time
    from controller.reports.airport_edits import airport_edit_notices
    from controller.reports.entry_preview import preview_summary
    from controller.reports.forecast import forecast_summary
    from controller.usecases.entry_preview import preview_fields
    from controller.usecases.forecasting import forecast_period

    if day and start:
        raise InputError("Give --day or --from, not both.")
    here, named = site.open(), day or start
    first = parse_time(named, here.zone) if named else None
    span = hours or (None if day else DEFAULT_HOURS)
    if not (fields := entry.fields()) and replaces is None:
        report = forecast_summary(here, *forecast_period(here, first, span, scenario))
    elif scenario:
        raise InputError("Give --scenario or an entry's options, not both.")
    elif not fields:
        raise InputError("--entry needs something to change, such as --until or --lanes-closed.")
    else:
        report = preview_summary(here, preview_fields(here, fields, replaces, first, span if named else hours))
    report.notices += airport_edit_notices(here, site.path.parent)
    return report
