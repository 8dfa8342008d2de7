"""The audit log, as a page, as JSON and as CSV. All three take the same filter.

The CSV has `time` in ISO 8601, and `local_time` for a spreadsheet. `via` tells a person from a token, which may bear a
person's name. Sign-ins, acknowledgements and account changes belong to the whole service, and appear in every site's
log.
"""

import io
from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import HTMLResponse, StreamingResponse

from controller.console import audit
from controller.console.access import Runner, TheAccounts, Viewer
from controller.console.audit_sources import Kind
from controller.console.pages import FromTime, ToTime, render, typed_period
from controller.files.writing import write_csv
from controller.reports.sign_history import answer
from controller.usecases.sign_history import moment
from estimators.errors import InputError

PAGE_LENGTH = 100

router = APIRouter(tags=["Audit log"])

Words = Annotated[str, Query(max_length=200, description="Matches any part, in either letter case.")]
Name = Annotated[str, Query(max_length=200, description="A whole name, in either letter case.")]
Cursor = Annotated[str | None, Query(pattern=audit.CURSOR_PATTERN, description="The `older` of the page before.")]


def _filter(
    runner: Runner,
    kind: Kind = Kind.ALL,
    who: Name = "",
    text: Words = "",
    start: FromTime = "",
    end: ToTime = "",
) -> audit.Filter:
    return audit.Filter(kind, who, text, *typed_period(start, end, runner.site.zone))


Wanted = Annotated[audit.Filter, Depends(_filter)]


@router.get("/api/sites/{site}/audit")
def audit_entries(
    _: Viewer,
    runner: Runner,
    accounts: TheAccounts,
    wanted: Wanted,
    limit: Annotated[int, Query(ge=1, le=1000)] = PAGE_LENGTH,
    before: Cursor = None,
) -> dict[str, Any]:
    """`entries`, newest first, with the columns of the CSV. `older` is null at the end."""
    found = audit.page(runner.site, accounts, wanted, limit + 1, before)
    entries = [dict(zip(audit.COLUMNS, audit.as_row(entry, runner.site.zone), strict=True)) for entry in found[:limit]]
    return {"entries": entries, "older": found[limit - 1].cursor if found[limit:] else None}


@router.get("/api/sites/{site}/audit.csv", response_class=StreamingResponse)
def audit_csv(_: Viewer, runner: Runner, accounts: TheAccounts, wanted: Wanted) -> StreamingResponse:
    site = runner.site

    def chunks() -> Iterator[str]:
        # Without the mark, Excel reads UTF-8 as the local code page.
        yield f"\ufeff{','.join(audit.COLUMNS)}\n"
        for entries in audit.every_page(site, accounts, wanted):
            write_csv((audit.as_row(entry, site.zone) for entry in entries), text := io.StringIO())
            yield text.getvalue()

    headers = {"Content-Disposition": f'attachment; filename="{site.name}-audit.csv"'}
    return StreamingResponse(chunks(), media_type="text/csv", headers=headers)


@router.get("/sites/{site}/audit", include_in_schema=False)
def audit_page(
    _: Viewer,
    request: Request,
    runner: Runner,
    accounts: TheAccounts,
    kind: Kind = Kind.CHANGES,
    who: Name = "",
    text: Words = "",
    start: FromTime = "",
    end: ToTime = "",
    before: Cursor = None,
) -> HTMLResponse:
    found, mistake, at_start = [], "", ""
    try:
        wanted = _filter(runner, kind, who, text, start, end)
        found = audit.page(runner.site, accounts, wanted, PAGE_LENGTH + 1, before)
        # A log has only changes, so a period can be empty of them and still have a message up.
        if start and wanted.start <= runner.now:
            with runner.site.open_journal() as journal:
                at_start = answer(moment(journal, wanted.start), runner.site.zone)
    except InputError as error:
        mistake = str(error)
    return render(
        request,
        "audit.html",
        site=runner.site,
        entries=found[:PAGE_LENGTH],
        older=found[PAGE_LENGTH - 1].cursor if found[PAGE_LENGTH:] else None,
        before=before,
        kinds={each.value: each.label for each in Kind},
        form={"kind": kind.value, "who": who, "text": text, "from": start, "to": end},
        mistake=mistake,
        at_start=at_start,
    )
