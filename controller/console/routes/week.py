"""The week ahead with the calendar beside it, and what an entry would do."""

from datetime import timedelta
from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from controller.console.access import Runner, Viewer
from controller.console.child_reports import WEEK_DOCUMENT, WEEK_HTML
from controller.console.pages import FromTime, render
from controller.files.times import parse_time
from controller.service.commands import FURTHEST_AHEAD
from controller.service.runner import SiteRunner
from controller.storage.accounts.roles import Role
from controller.storage.journal import calendar
from estimators.domain.local_time import local_date
from estimators.domain.vocabulary import Instant
from estimators.errors import InputError

router = APIRouter()


def _now(runner: SiteRunner) -> Instant:
    with runner.site.open_journal() as journal:
        return runner.clock.now(journal)


def _start(typed: str, runner: SiteRunner, now: Instant) -> Instant:
    """What is over has no forecast."""
    start = max(parse_time(typed, runner.site.zone), now) if typed else now
    if start > now + FURTHEST_AHEAD:
        raise InputError("from: must lie within the coming year.")
    return start


async def _in_child(request: Request, maker: str, *arguments: object) -> Any:
    return await request.app.state.child_forecasts.run(maker, *arguments, abandoned=request.is_disconnected)


@router.get("/sites/{site}/week", include_in_schema=False)
def week_page(who: Viewer, request: Request, runner: Runner, start: FromTime = "") -> HTMLResponse:
    now, zone = _now(runner), runner.site.zone
    today, first = local_date(now, zone), local_date(_start(start, runner, now), zone)
    with runner.site.open_journal() as journal:
        entries = calendar.standing(journal, now)
    return render(
        request,
        "week.html",
        site=runner.site,
        can_act=who.role.covers(Role.OPERATOR),
        now=now,
        today=today,
        first=first,
        earlier=max(first - timedelta(7), today),
        later=first + timedelta(7),
        last_offered=local_date(now + FURTHEST_AHEAD, zone),
        entries=entries,
    )


@router.get("/sites/{site}/week/days", include_in_schema=False)
async def week_days(who: Viewer, request: Request, runner: Runner, start: FromTime = "") -> HTMLResponse:
    now = await run_in_threadpool(_now, runner)
    return HTMLResponse(await _in_child(request, WEEK_HTML, runner.site, _start(start, runner, now), now))


@router.get("/api/sites/{site}/week", tags=["Calendar"])
async def week(who: Viewer, request: Request, runner: Runner, start: FromTime = "") -> dict[str, Any]:
    """What `curbwise forecast --json` gives, from now or from a later time to the end of the seventh day.

    It takes some seconds.
    """
    now = await run_in_threadpool(_now, runner)
    return dict(await _in_child(request, WEEK_DOCUMENT, runner.site, _start(start, runner, now)))
