"""The model, replay and report pages, which show the same figures as the HTML reports."""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse

from controller.console.access import Runner, Viewer
from controller.console.child_reports import REPLAY, SERVICE_REPORT
from controller.console.model_report import model_report
from controller.console.pages import FromTime, ToTime, field_time, render, typed_period
from controller.reports.html import page_text
from controller.reports.report import Report
from controller.service.runner import SiteRunner
from controller.storage.journal import readings
from estimators.domain.months import Month
from estimators.domain.vocabulary import DAY, Instant
from estimators.errors import InputError

MONTHS_OFFERED = 6

router = APIRouter()


@router.get("/sites/{site}/model", include_in_schema=False)
def model_page(who: Viewer, request: Request, runner: Runner) -> HTMLResponse:
    return render(request, "model.html", site=runner.site, report=model_report(runner.site, runner.model))


@router.get("/sites/{site}/replay", include_in_schema=False)
def replay_page(who: Viewer, request: Request, runner: Runner, start: FromTime = "", end: ToTime = "") -> HTMLResponse:
    with runner.site.open_journal() as journal:
        stored = readings.period(journal)
    usual = stored and (max(stored[0], stored[1] - 2 * DAY), stored[1])
    return render(request, "replay.html", site=runner.site, stored=stored, usual=usual, start=start, end=end)


@router.get("/sites/{site}/replay/report", include_in_schema=False)
async def replay(who: Viewer, request: Request, runner: Runner, start: FromTime = "", end: ToTime = "") -> HTMLResponse:
    period = typed_period(start, end, runner.site.zone)
    if runner.rules.curves is None:
        raise InputError("This site's critical speeds are not known yet, so there is nothing to replay.")
    made = await request.app.state.child_reports.run(REPLAY, runner.site, *period, abandoned=request.is_disconnected)
    return render(request, "late_report.html", report=made)


@router.get("/sites/{site}/report", include_in_schema=False)
def report_page(who: Viewer, request: Request, runner: Runner, start: FromTime = "", end: ToTime = "") -> HTMLResponse:
    """It opens on the last whole month or, at a site that has none, on all that there is."""
    zone, period, offered = runner.site.zone, {}, {}

    def typed(start: Instant, end: Instant) -> dict[str, str]:
        return {"from": field_time(start, zone), "to": field_time(end, zone)}

    with runner.site.open_journal() as journal:
        stored = readings.period(journal)
    if stored:
        months = [Month.of(stored[1], zone)]
        while len(months) < MONTHS_OFFERED and months[-1] > Month.of(stored[0], zone):
            months.append(months[-1].previous)
        last_month = months[0].previous.period(zone)
        usual = typed(*(last_month if last_month[0] >= stored[0] else stored))
        period = {"from": start or usual["from"], "to": end or usual["to"]}
        # What the site's clock has not reached is no outage.
        present = max(stored[1], runner.now)
        for month in months:
            first, last = month.period(zone)
            if first < present:
                offered[month.label] = typed(first, min(last, present))
    return render(request, "service_report.html", site=runner.site, page="report", period=period, months=offered)


@router.get("/sites/{site}/report/body", include_in_schema=False)
async def report_body(
    who: Viewer, request: Request, runner: Runner, start: FromTime = "", end: ToTime = ""
) -> HTMLResponse:
    return render(request, "late_report.html", report=await _service_report(request, runner, start, end))


@router.get("/sites/{site}/report.html", include_in_schema=False)
async def report_file(
    who: Viewer, request: Request, runner: Runner, start: FromTime = "", end: ToTime = ""
) -> HTMLResponse:
    page = await run_in_threadpool(page_text, await _service_report(request, runner, start, end))
    return HTMLResponse(page, headers={"Content-Disposition": f'attachment; filename="{runner.site.name}-report.html"'})


@router.get("/api/sites/{site}/report", tags=["Report"])
async def report(
    who: Viewer, request: Request, runner: Runner, start: FromTime = "", end: ToTime = ""
) -> dict[str, Any]:
    """What `curbwise report --json` gives. It takes some seconds."""
    return dict((await _service_report(request, runner, start, end)).document)


async def _service_report(request: Request, runner: SiteRunner, start: str, end: str) -> Report:
    period = typed_period(start, end, runner.site.zone)
    made: Report = await request.app.state.child_reports.run(
        SERVICE_REPORT, runner.site, *period, abandoned=request.is_disconnected
    )
    return made
