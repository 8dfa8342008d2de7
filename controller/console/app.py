"""The web application: every module in `routes`, behind the gate."""

from importlib.metadata import version

from fastapi import FastAPI

from controller.accounts.database import Accounts
from controller.console import routes
from controller.console.access import Service
from controller.console.gate import Gate

MAX_BODY_BYTES = 16 * 1024


def make_app(service: Service, accounts: Accounts) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(title="curbwise", version=version("curbwise"), openapi_url=None, max_body_size=MAX_BODY_BYTES)
    app.state.service, app.state.accounts = service, accounts
    app.add_middleware(Gate, accounts, service.config.console)
    for router in routes.routers():
        app.include_router(router)
    return app
