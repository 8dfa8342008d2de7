"""The week ahead with the calendar beside it, and what an entry would do."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from controller.console.access import Operator, Runner, Viewer
from controller.console.agenda import form_values, whole_agenda
from controller.console.child_reports import PREVIEW_DOCUMENT, PREVIEW_HTML, WEEK_DOCUMENT, WEEK_HTML
from controller.console.pages import FromTime, render
from controller.files.times import parse_time
from controller.service import commands
from controller.service.runner import SiteRunner
from controller.storage.accounts.roles import Role
from controller.storage.journal import calendar
from controller.usecases.calendar import find_entry
from controller.usecases.calendar_form import EntryForm
from estimators.domain import calendar as limits
from estimators.domain.calendar import Entry
from estimators.domain.local_time import local_date
from estimators.domain.repeats import DAY_NAMES
from estimators.domain.vocabulary import Instant
from estimators.errors import InputError

router = APIRouter()

Replaces = Annotated[int | None, Query(description="The number of the entry that it would change.")]


def _now(runner: SiteRunner) -> Instant:
    with runner.site.open_journal() as journal:
        return runner.clock.now(journal)


def _start(typed: str, runner: SiteRunner, now: Instant) -> Instant:
    """What is over has no forecast."""
    start = max(parse_time(typed, runner.site.zone), now) if typed else now
    if start > now + commands.FURTHEST_AHEAD:
        raise InputError("from: must lie within the coming year.")
    return start


def _draft(runner: SiteRunner, form: EntryForm, replaces: int | None) -> tuple[Entry, Instant]:
    """Bad input is refused here, before a process is started for it."""
    with runner.site.open_journal() as journal:
        now, old = runner.clock.now(journal), None if replaces is None else find_entry(journal, replaces).entry
    return form.entry(runner.site.zone, now, old), now


async def _in_child(request: Request, maker: str, *arguments: object) -> Any:
    return await request.app.state.child_forecasts.run(maker, *arguments, abandoned=request.is_disconnected)


@router.get("/sites/{site}/week", include_in_schema=False)
def week_page(who: Viewer, request: Request, runner: Runner, start: FromTime = "") -> HTMLResponse:
    now, zone = _now(runner), runner.site.zone
    today, first = local_date(now, zone), local_date(_start(start, runner, now), zone)
    return render(
        request,
        "week.html",
        site=runner.site,
        can_act=who.role.covers(Role.OPERATOR),
        today=today,
        first=first,
        earlier=max(first - timedelta(7), today),
        later=first + timedelta(7),
        last_offered=local_date(now + commands.FURTHEST_AHEAD, zone),
        limits=limits,
        DAY_NAMES=DAY_NAMES,
    )


@router.get("/sites/{site}/week/calendar", include_in_schema=False)
def week_calendar(who: Viewer, request: Request, runner: Runner) -> HTMLResponse:
    orders = runner.orders
    with runner.site.open_journal() as journal:
        now = runner.clock.now(journal)
        agenda, revision = whole_agenda(journal, now), calendar.revision(journal)
    return render(
        request,
        "week_calendar.html",
        site=runner.site,
        zone=runner.site.zone,
        can_act=who.role.covers(Role.OPERATOR),
        now=now,
        agenda=agenda,
        form_values=form_values,
        stamp=f"{revision} {commands.revision(orders)} {orders.mode}",
    )


@router.get("/sites/{site}/week/days", include_in_schema=False)
async def week_days(who: Viewer, request: Request, runner: Runner, start: FromTime = "") -> HTMLResponse:
    now = await run_in_threadpool(_now, runner)
    return HTMLResponse(await _in_child(request, WEEK_HTML, runner.site, _start(start, runner, now), now))


@router.post("/sites/{site}/week/preview", include_in_schema=False)
async def preview_part(
    who: Operator, request: Request, runner: Runner, body: EntryForm, replaces: Replaces = None
) -> HTMLResponse:
    entry, now = await run_in_threadpool(_draft, runner, body, replaces)
    return HTMLResponse(await _in_child(request, PREVIEW_HTML, runner.site, entry, now, replaces))


@router.get("/api/sites/{site}/week", tags=["Calendar"])
async def week(who: Viewer, request: Request, runner: Runner, start: FromTime = "") -> dict[str, Any]:
    """What `curbwise forecast --json` gives, from now or from a later time to the end of the seventh day.

    It takes some seconds.
    """
    now = await run_in_threadpool(_now, runner)
    return dict(await _in_child(request, WEEK_DOCUMENT, runner.site, _start(start, runner, now)))


@router.post("/api/sites/{site}/calendar/preview", tags=["Calendar"])
async def preview(
    who: Operator, request: Request, runner: Runner, body: EntryForm, replaces: Replaces = None
) -> dict[str, Any]:
    """The forecast for the days that an entry touches, a week at most, and the same `with_entry`. Nothing is saved."""
    entry, now = await run_in_threadpool(_draft, runner, body, replaces)
    return dict(await _in_child(request, PREVIEW_DOCUMENT, runner.site, entry, now, replaces))
