"""The web application: every module in `routes` behind the sign-in check, and how each kind of failure is answered."""

import asyncio
import logging
import sqlite3
from collections.abc import Mapping
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from controller.console import routes
from controller.console.access import SiteNotRunning
from controller.console.auth import AuthMiddleware, wants_page
from controller.console.child_reports import FORECAST_NICENESS, ChildReports
from controller.console.live import LiveViews
from controller.console.pages import render
from controller.console.throttle import Throttle
from controller.service.commands import Conflict
from controller.service.view import ServiceView
from controller.storage.accounts.database import Accounts
from controller.usecases.calendar import NoSuchEntry
from estimators.errors import CurbwiseError, InputError

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 16 * 1024


def make_app(service: ServiceView, accounts: Accounts) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(title="curbwise", version=version("curbwise"), openapi_url=None, max_body_size=MAX_BODY_BYTES)
    app.state.service, app.state.accounts = service, accounts
    app.state.live_views, app.state.child_reports = LiveViews(service), ChildReports()
    app.state.child_forecasts = ChildReports(FORECAST_NICENESS)  # these must not wait behind a long replay
    app.state.throttle, app.state.password_turn = Throttle(), asyncio.Lock()
    app.add_middleware(AuthMiddleware, accounts, service.config.console)
    for router in routes.routers():
        app.include_router(router)
    app.mount("/static/plotly", StaticFiles(packages=[("plotly", "package_data")]))
    app.mount("/static", StaticFiles(packages=[("controller.console", "static"), ("controller.reports", "static")]))
    for kind in (HTTPException, RequestValidationError, CurbwiseError, sqlite3.Error):
        app.add_exception_handler(kind, _answer_failure)
    return app


async def _answer_failure(request: Request, error: Exception) -> Response:
    match error:
        case SiteNotRunning() if wants_page(request):
            return render(request, "not_running.html", 503, name=error.site, alarms=error.alarms)
        case HTTPException():
            return _failure(request, error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return _failure(request, 422, _explain(error))
        case Conflict():
            return _failure(request, 409, str(error), None, code=error.code, **error.facts)
        case NoSuchEntry():
            return _failure(request, 404, str(error))
        case InputError():
            return _failure(request, 422, str(error))
        case sqlite3.Error():
            log.error("%s %r failed: %s", request.method, request.url.path, error)
            return _failure(request, 503, f"The service cannot use its files: {error}.")
    return _failure(request, 500, str(error))


def _failure(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None, **more: object
) -> Response:
    if wants_page(request):
        return render(request, "failure.html", status, status=status, detail=detail)
    return JSONResponse({"detail": detail, **more}, status, headers)


def _explain(error: RequestValidationError) -> str:
    """Names each field and the cause. FastAPI's own answer would repeat the values, and one may be a password."""
    problems = list(error.errors())
    if any(problem["type"] in ("json_invalid", "model_attributes_type") for problem in problems):
        return "The body must be a JSON object, sent with `Content-Type: application/json`."
    return "; ".join(f"{p['loc'][-1]}: {p['msg'].removeprefix('Value error, ')}" for p in problems[:10])
