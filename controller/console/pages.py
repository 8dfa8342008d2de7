"""What the pages share. Every value is escaped as it goes into a template."""

from datetime import datetime
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from fastapi import Query, Request
from fastapi.responses import HTMLResponse
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from controller.console import lamps, wording
from controller.console.agenda import moment_words
from controller.core.orders import Mode
from controller.explanations.alarms import alarm_title
from controller.explanations.calendar import effect_words, when_words
from controller.explanations.durations import duration
from controller.explanations.reasons import sentence
from controller.files.times import parse_time
from controller.reports.html import whole_times
from controller.storage.accounts.roles import Role
from controller.storage.accounts.users import MIN_PASSWORD
from estimators.domain.local_time import clock_time, date_and_time, iso
from estimators.domain.vocabulary import EARLIEST, LATEST, ROADWAYS, Instant, Message
from estimators.errors import InputError

FromTime = Annotated[str, Query(alias="from", max_length=64, description="Without an offset, the site's time.")]
ToTime = Annotated[str, Query(alias="to", max_length=64, description="Stops just before this time.")]


def _formatted(time: Instant, zone: ZoneInfo, pattern: str) -> str:
    return datetime.fromtimestamp(time, zone).strftime(pattern)


def field_time(time: Instant, zone: ZoneInfo) -> str:
    """As the value of a `datetime-local` input."""
    return _formatted(time, zone, "%Y-%m-%dT%H:%M")


templates = Environment(
    loader=ChoiceLoader([PackageLoader("controller.console"), PackageLoader("controller.reports")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {"clock": clock_time, "date_and_time": date_and_time, "iso": iso, "formatted": _formatted}
templates.filters |= {"field_time": field_time, "whole_times": whole_times}
templates.filters["sentence_case"] = lambda text: text[:1].upper() + text[1:]
templates.globals |= {"effect_words": effect_words, "when_words": when_words, "moment_words": moment_words}
templates.globals |= {"wording": wording, "lamps": lamps, "alarm_title": alarm_title, "sentence": sentence}
templates.globals |= {"Message": Message, "Mode": Mode, "Role": Role, "ROADWAYS": ROADWAYS}
templates.globals |= {"duration": duration, "MIN_PASSWORD": MIN_PASSWORD}


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    service = request.app.state.service
    common = {
        "who": getattr(request.state, "identity", None),
        "site": None,
        "site_names": list(service.config.sites),
        "page": template.removesuffix(".html"),
    }
    return HTMLResponse(templates.get_template(template).render(common | values), status)


def typed_period(start: str, end: str, zone: ZoneInfo) -> tuple[Instant, Instant]:
    first, last = parse_time(start, zone) if start else EARLIEST, parse_time(end, zone) if end else LATEST
    if first >= last:
        raise InputError("The period must start before it ends.")
    return first, last
