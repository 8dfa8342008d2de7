"""`curbwise forecast`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from controller.cli.calendar_options import EntryOptions
from controller.cli.command import command
from controller.cli.options import FromOption, HtmlOption, SiteOptions
from controller.reports.report import Report
from estimators.domain.vocabulary import HOUR, INTERVAL, Instant
from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.storage.site import Site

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
    from controller.reports.forecast import forecast_summary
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
        report = _preview(here, fields, replaces, first, span if named else hours)
    report.notices += airport_edit_notices(here, site.path.parent)
    return report


def _preview(
    site: "Site", fields: dict[str, Any], replaces: int | None, start: Instant | None, hours: float | None
) -> Report:
    """With neither `start` nor `hours`, it covers the days that the entry touches."""
    from pydantic import ValidationError

    from controller.explanations.calendar import entry_fields
    from controller.reports.entry_preview import preview_summary
    from controller.service.calendar_form import EntryForm
    from controller.usecases.calendar import find_entry
    from controller.usecases.entry_preview import preview_entry, preview_period
    from controller.usecases.forecasting import default_start, intervals_in_day
    from estimators.support.documents import explain

    with site.open_journal() as journal:
        now = start // INTERVAL * INTERVAL if start else default_start(journal, int(time.time()))
        old = None if replaces is None else find_entry(journal, replaces).entry
    said = (entry_fields(old, site.zone) if old else {}) | fields
    try:
        form = EntryForm.model_validate(said | {"reason": said.get("reason") or "This entry"})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    entry = form.entry(site.zone, now, old)
    if start or hours:
        period = now, round(hours * HOUR / INTERVAL) if hours else intervals_in_day(now, site.zone)
    else:
        period = preview_period(entry, now, site.zone)
    return preview_summary(site, preview_entry(site, entry, *period, replaces))
