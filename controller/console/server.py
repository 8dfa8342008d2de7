"""Serves HTTP on a thread of the service."""

from __future__ import annotations

import socket
import threading
from typing import TYPE_CHECKING

import uvicorn
from fastapi import FastAPI

from estimators.errors import InputError

if TYPE_CHECKING:
    from controller.service.wiring import Service


class Console:
    def __init__(self, service: Service) -> None:
        settings = service.config.console
        try:
            self._socket = socket.create_server((settings.host, settings.port))
        except OSError as error:
            raise InputError(f"The console cannot listen on {settings.host}:{settings.port}: {error}.") from None
        app = FastAPI(openapi_url=None)
        app.get("/healthz")(lambda: {"state": "alive"})
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None))

    def run(self, stop: threading.Event) -> None:
        def stop_too() -> None:
            stop.wait()
            self._server.should_exit = True

        threading.Thread(target=stop_too, daemon=True).start()
        self._server.run([self._socket])
