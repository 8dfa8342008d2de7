"""What drivers saw in any past period, as a page and as JSON."""

from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request
from fastapi.responses import HTMLResponse

from controller.console import audit
from controller.console.access import Runner, TheAccounts, Viewer
from controller.console.audit_sources import Entry
from controller.console.pages import FromTime, ToTime, render, typed_period
from controller.files.times import parse_time
from controller.reports import sign_history as words
from controller.reports.report import Report
from controller.reports.timeline import history_timeline
from controller.service.runner import SiteRunner
from controller.storage.journal import history as journal_history
from controller.storage.journal.database import Journal
from controller.usecases.sign_history import Moment, SignHistory, moment, sign_history
from estimators.domain.local_time import date_and_time, iso
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, Instant
from estimators.errors import InputError

AROUND_A_MOMENT = 3 * HOUR
LONGEST_DAYS = 32
"""A month. More would hold up the console, and is what the report is for."""
MOST_ROWS = 500
CAPTION = (
    "Each message has the colour of the roadway that it relieves. A roadway is congested under its dotted line. "
    "Drag to zoom."
)

router = APIRouter(tags=["History"])

AtTime = Annotated[str, Query(max_length=64, description="A moment to explain. Alone, it gives the hours around it.")]


class Asked(NamedTuple):
    start: Instant
    end: Instant
    at: Instant | None

    def read(self, journal: Journal) -> tuple[SignHistory, Moment | None]:
        return sign_history(journal, self.start, self.end), moment(journal, self.at) if self.at else None


def _asked(runner: SiteRunner, start: str, end: str, at: str) -> Asked:
    """The last day unless told otherwise, and never the future."""
    zone, present = runner.site.zone, runner.now + 1
    time = parse_time(at, zone) if at else None
    first, last = typed_period(start, end, zone)
    if time and not (start and end and first <= time < last):
        first, last = time - AROUND_A_MOMENT, time + AROUND_A_MOMENT
    elif not start:
        first = min(last, present) - DAY
    elif not end:
        last = first + DAY
    if (time or first) >= present:
        raise InputError(f"That is still to come. At the site it is now {date_and_time(runner.now, zone)}.")
    if min(last, present) - first > LONGEST_DAYS * DAY:
        raise InputError(f"The history shows up to {LONGEST_DAYS} days at a time. The report covers any period.")
    return Asked(first, min(last, present), time)


@router.get("/api/sites/{site}/history")
def history(_: Viewer, runner: Runner, start: FromTime = "", end: ToTime = "", at: AtTime = "") -> dict[str, Any]:
    """`spells` cover the period, each with what was `wanted` and `shown`. `at` has the `answer` for that moment."""
    asked, zone = _asked(runner, start, end, at), runner.site.zone
    with runner.site.open_journal() as journal:
        record, then = asked.read(journal)
    return {
        "from": iso(asked.start, zone),
        "to": iso(asked.end, zone),
        "spells": [words.spell_document(spell, zone) for spell in record.spells],
        "alarms": [words.alarm_document(alarm, zone) for alarm in record.alarms],
        "at": then and words.spell_document(then.spell, zone) | {"answer": words.answer(then, zone)},
    }


@router.get("/sites/{site}/history", include_in_schema=False)
def history_page(
    _: Viewer,
    request: Request,
    runner: Runner,
    accounts: TheAccounts,
    start: FromTime = "",
    end: ToTime = "",
    at: AtTime = "",
) -> HTMLResponse:
    site = runner.site
    try:
        asked = _asked(runner, start, end, at)
    except InputError as error:
        return render(
            request, "history.html", site=site, mistake=str(error), typed={"from": start, "to": end, "at": at}
        )
    with site.open_journal() as journal:
        record, then = asked.read(journal)
        traffic = journal_history.load(
            journal, asked.start // INTERVAL * INTERVAL, -(-asked.end // INTERVAL) * INTERVAL
        )
    period = audit.Filter(start=asked.start, end=asked.end)
    acts = audit.acts(site, accounts, period, MOST_ROWS + 1)
    chart = Report()
    chart.figure(history_timeline(record, traffic, runner.rules.curves, list(map(_mark, acts)), asked.at), CAPTION)
    return render(
        request,
        "history.html",
        site=site,
        mistake="",
        asked=asked,
        now=runner.now,
        answer=then and words.answer(then, site.zone),
        record=record,
        acts=acts,
        report=chart,
        words=words,
        most_rows=MOST_ROWS,
    )


def _mark(entry: Entry) -> tuple[Instant, str]:
    return entry.time, f"{entry.who}: {entry.what}"
