"""Loads the past of feeds that are in InfluxDB."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from controller.adapters.influx.client import Influx
from controller.adapters.influx.feeds import Series, first_and_last, read_series
from controller.config.expressions import plain_key
from controller.config.feeds import FeedSettings
from controller.config.influx import InfluxSettings
from controller.files.lane_history import LaneHistory, is_among
from controller.files.row_filter import Parsed
from controller.service.feeds.messages import COUNT_KEY, lane_name, starts_of
from controller.storage.site import Site
from controller.usecases.importing import ImportSummary, import_readings, standing_events
from controller.usecases.progress import Progress
from controller.usecases.unit_check import check_units
from estimators.detectors.samples import MAX_LANES, Samples, is_total
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DAY, INTERVAL, ROADWAYS, Instant, SpeedUnit
from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.documents import did_you_mean


def import_feed_history(
    site: Site,
    feeds: Sequence[FeedSettings],
    default_server: InfluxSettings | None,
    period: tuple[Instant, Instant],
    closed_lanes: Sequence[str],
    as_is: bool,
    progress: Progress,
) -> ImportSummary:
    """A roadway's feeds are its lanes together, so all of them must be among `feeds`."""
    now, unit = int(time.time()), site.settings.speed_unit
    step = site.step_seconds if all((feed.seconds or 0) <= site.step_seconds for feed in feeds) else INTERVAL
    start, end = period[0], min(period[1], now // step * step)
    readings, notes, points = [], list[str](), 0
    unknown_lanes = list(closed_lanes)
    for roadway in ROADWAYS:
        names: list[str] = []
        parts = [
            _read_feed(site, feed, default_server, start, end, names, progress)
            for feed in feeds
            if feed.roadway is roadway
        ]
        unknown_lanes = [lane for lane in unknown_lanes if not any(is_among(name, [lane]) for name in names)]
        if parts:
            samples = Samples.from_table(np.concatenate(parts))
            history = LaneHistory(roadway, samples, names, closed_lanes, step, unit, partial(standing_events, site))
            readings += [reading for reading in history.readings() if start <= reading.time < end]
            notes += history.notes(site.zone)
            if left_out := int((history.combined.bad_count | history.combined.bad_speed).sum()):
                notes.append(f"{roadway.label}: a missing or impossible value was left out of {left_out:,} points.")
            points += len(samples)
    if unknown_lanes:
        raise InputError(f"--closed-lane: there is no lane {unknown_lanes[0]!r}.")
    if not readings:
        raise InputError(
            f"None of the {points:,} points adds up to a reading: over a fifth of each one is missing, or the "
            f"points overlap. Check the seconds that each covers. {' '.join(notes)}".strip()
        )
    with site.open_journal() as journal:
        if not as_is:
            check_units(journal, readings, "InfluxDB", step)
        return import_readings(journal, Parsed(readings, points, notes=notes, step=step), "InfluxDB", now)


def _read_feed(
    site: Site,
    feed: FeedSettings,
    default_server: InfluxSettings | None,
    start: Instant,
    end: Instant,
    names: list[str],
    progress: Progress,
) -> Floats:
    """A row for each sample. Its lanes are appended to `names`."""
    if (settings := feed.server(default_server)) is None:
        raise InputError("There is no [influx] table to read from.")
    lanes: dict[str, int] = {}
    parts = []
    with closing(Influx(settings, patient=True)) as server:
        # A point may be stamped with its end, or straddle the period's start.
        if not (held := first_and_last(server, feed, start - INTERVAL, end + 1)):
            raise InputError(f"InfluxDB's database {settings.database!r} has no points of {feed.name} for that time.")
        days = range(held[0], held[1] + 1, DAY)  # InfluxDB 3 Core refuses long periods
        for day in progress(iter(days), f"Reading {feed.name}", len(days)):
            for series in read_series(server, feed, day, min(day + DAY, held[1] + 1)):
                for name, part in _samples(feed, series, site.settings.speed_unit):
                    part[:, 0] = len(names) + lanes.setdefault(name, len(lanes))
                    parts.append(part)
            if len(lanes) > MAX_LANES:
                raise InputError(f"{feed.name} has over {MAX_LANES} lanes. Pick one detector by its tags, with where.")
    table = np.concatenate(parts)
    totals = [len(names) + place for name, place in lanes.items() if is_total(name)]
    table = table[~np.isin(table[:, 0], totals)] if len(totals) < len(lanes) else table
    names += lanes
    return _without_repeats(site, feed, table, names) if feed.seconds else table


def _samples(feed: FeedSettings, series: Series, unit: SpeedUnit) -> Iterator[tuple[str, Floats]]:
    def column(expression: str) -> tuple[Any, ...]:
        if (name := plain_key(expression) or "") not in series.columns:
            raise InputError(
                f"{feed.name} has no tag or field {name!r}.{did_you_mean(name, series.columns)} "
                f"It has: {', '.join(series.columns)}."
            )
        return series.columns[name]

    if feed.seconds is None and (counts := [name for name in series.columns if COUNT_KEY.match(name)]):
        raise InputError(f"{feed.name} has a {counts[0]}, so its points are not vehicles. Give their seconds and flow.")

    def numbers(expression: str) -> Floats:
        return np.asarray(pd.to_numeric(pd.Series(column(expression)), errors="coerce"), float)

    table = np.zeros((len(series.columns["time"]), 5))
    table[:, 1], table[:, 2] = starts_of(feed, np.array(series.columns["time"]) / 1000), feed.seconds or 0
    table[:, 3] = numbers(feed.flow) * feed.vehicles_per_flow if feed.seconds else 1
    table[:, 4] = numbers(feed.speed) * (feed.speed_unit or unit).in_kmh / unit.in_kmh
    if feed.lane is None:
        yield lane_name(feed.name, series.name or None), table
    else:
        codes, lanes = pd.factorize(np.array(column(feed.lane), object))
        yield from ((lane_name(feed.name, lane), table[codes == code]) for code, lane in enumerate(lanes))


def _without_repeats(site: Site, feed: FeedSettings, table: Floats, names: Sequence[str]) -> Floats:
    repeated = pd.Series(table[:, 1] * len(names) + table[:, 0]).duplicated(keep="last").to_numpy()
    if repeated.mean() >= 0.25:
        lane, start = table[repeated.argmax(), :2].astype(int).tolist()
        raise InputError(
            f"{names[lane]} has several points for {date_and_time(start, site.zone)}, as for many other times. Pick "
            f"one series with where, or leave out lane to add them all up, or check that each covers {feed.seconds} s."
        )
    return table[~repeated]
