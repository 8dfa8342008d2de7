"""Each module here has a `router`, and is found automatically. `access.py` has what a route can ask for."""

import importlib
import pkgutil

from fastapi import APIRouter


def routers() -> list[APIRouter]:
    return [importlib.import_module(f"{__name__}.{module.name}").router for module in pkgutil.iter_modules(__path__)]
