"""The changing parts of the live pages, drawn once however many consoles are open.

A page asks each second, naming the regions that it has, and gets only those that differ.
"""

import asyncio
import hashlib
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple

from fastapi.concurrency import run_in_threadpool
from markupsafe import Markup

from controller.console import health, lamps, snapshot
from controller.console.charts import roadway_charts
from controller.console.pages import templates
from controller.service import commands
from controller.service.runner import SiteRunner
from controller.service.view import ServiceView
from controller.storage.journal import shown_topic
from estimators.domain.vocabulary import ROADWAYS, Message

FRESH_SECONDS = 1.0


class Region(NamedTuple):
    stamp: str
    html: Markup


Regions = dict[str, Region]


class _Drawing(NamedTuple):
    actions: int
    at: float
    regions: Regions


class LiveViews:
    """A new decision does not prompt a redraw, which would compete with publishing that very decision."""

    def __init__(self, service: ServiceView) -> None:
        self._service = service
        self._actions = 0
        self._drawn: dict[Hashable, _Drawing] = {}
        self._turns: defaultdict[Hashable, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._reports: dict[str, shown_topic.Shown | None] = {}

    def someone_acted(self) -> None:
        """Has the next request drawn afresh, so that they see the result. It may be called from any thread."""
        self._actions += 1

    async def site(self, runner: SiteRunner, can_act: bool) -> Regions:
        return await self._shared((runner.site.name, can_act), lambda: self._draw_site(runner, can_act))

    async def overview(self) -> Regions:
        return await self._shared(None, self._draw_overview)

    async def _shared(self, key: Hashable, draw: Callable[[], Regions]) -> Regions:
        async with self._turns[key]:
            kept = self._drawn.get(key)
            if kept is None or kept.actions != self._actions or time.monotonic() - kept.at >= FRESH_SECONDS:
                kept = self._drawn[key] = _Drawing(self._actions, time.monotonic(), await run_in_threadpool(draw))
            return kept.regions

    def _draw_site(self, runner: SiteRunner, can_act: bool) -> Regions:
        now = snapshot.take(self._service, runner)
        return _regions(
            "live_regions.html",
            s=now,
            zone=now.site.zone,
            api=f"/api/sites/{now.site.name}",
            can_act=can_act,
            readings_clock=self._service.readings_clock,
            broker_online=self._service.broker_online(),
            revision=commands.revision(now.orders),
            scheduled=commands.scheduled(now.orders, now.now),
            turns=now.orders.turns(now.now),
            parts=health.parts(self._service, now),
            charts={roadway: roadway_charts(now, roadway) for roadway in ROADWAYS},
        )

    def _draw_overview(self) -> Regions:
        """Opens no journal, so that it stays quick with a hundred sites."""
        service, sites = self._service, []
        for name in service.config.sites:
            runner = service.runners.get(name)
            decision = runner and snapshot.decision_in_force(runner.state, runner.orders, runner.now)
            differing = self._differing(runner, decision.message) if runner and decision else []
            sites.append((name, runner, decision, differing, service.alarms.active(name)))
        return _regions("overview_regions.html", sites=sites)

    def _differing(self, runner: SiteRunner, wanted: Message) -> list[tuple[str, str]]:
        """The name and the text of each sign that says it shows something else."""
        site = runner.site
        # For a site that is busy, its last answer will do until the next drawing.
        with suppress(TimeoutError, sqlite3.Error), runner.borrow_journal(wait_seconds=0) as journal:
            self._reports[site.name] = shown_topic.last_report(journal)
        statuses = self._service.signs.statuses(site.name)
        signs = [(s.name, s.text) for s in statuses if s.showing is not wanted and (s.showing is not None or s.text)]
        if (report := self._reports.get(site.name)) and report.message is not wanted:
            signs.append(
                ("", lamps.worded(site, report.message, runner.calendar.is_for_closure(report.message, runner.now)))
            )
        return signs


def changed(regions: Regions, have: str) -> dict[str, Region]:
    stamps = have.split(",")
    return {name: region for name, region in regions.items() if region.stamp not in stamps}


def _regions(name: str, **values: Any) -> Regions:
    """Each block of the template is a region."""
    template = templates.get_template(name)
    context = template.new_context(values | {"ui": templates.get_template("ui.html").module})
    regions = {}
    for block, draw in template.blocks.items():
        html = "".join(draw(context)).strip()
        regions[block] = Region(hashlib.sha256(f"{block}{html}".encode()).hexdigest()[:12], Markup(html))
    return regions
