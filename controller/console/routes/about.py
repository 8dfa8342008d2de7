"""Whether the service is there, and what it offers."""

from typing import Any

from fastapi import APIRouter, Request

from controller.console.access import Viewer

router = APIRouter(tags=["Service"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    """Needs no token."""
    return {"state": "alive"}


@router.get("/openapi.json", include_in_schema=False)
def openapi(who: Viewer, request: Request) -> Any:
    return request.app.openapi()
