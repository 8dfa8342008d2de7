"""Imports whose times cannot be right."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from estimators.domain.vocabulary import DAY, INTERVAL
from tests.support.field import instant

NOW = int(time.time()) // INTERVAL * INTERVAL


def export(home, start, end, zone="America/Chicago"):
    """With no offsets."""
    rows = (
        f"{datetime.fromtimestamp(t, ZoneInfo(zone)):%Y-%m-%d %H:%M},arrivals,{200 + i % 7},{22 + i % 3}\n"
        for i, t in enumerate(range(start, end, INTERVAL))
    )
    return "import", "readings", home.write("export.csv", "time,roadway,flow,speed\n" + "".join(rows))


@pytest.fixture
def chicago(home):
    return home.configure(timezone="America/Chicago")


@pytest.mark.parametrize(("zone", "named"), [("UTC", "probably in UTC."), ("Asia/Tokyo", "probably in UTC+9")])
def test_a_file_in_another_zone_is_refused_with_the_likely_zone(chicago, zone, named):
    assert named in chicago.refusal(*export(chicago, NOW - DAY, NOW, zone))
    assert chicago.export("readings") == []


@pytest.mark.parametrize(("year", "cause"), [(2062, "in the future"), (2000, "half a year")])
def test_a_day_from_another_year_is_set_aside(chicago, year, cause):
    start, stray = instant("2026-06-01T00:00:00Z"), instant(f"{year}-06-01T00:00:00Z")
    chicago.run(*export(chicago, start, start + 2 * DAY))
    assert "Set aside 96 of the readings" in chicago.run(*export(chicago, stray, stray + DAY))
    assert len(chicago.export("readings")) == 192
    assert [cause in row["cause"] for row in chicago.export("set-aside")] == [True] * 96


def test_a_mistyped_year_does_not_stretch_the_imports_period(chicago):
    start = instant("2026-06-01T05:00:00Z")
    *command, path = export(chicago, start, start + DAY)
    path.write_text(path.read_text() + "2062-06-01 00:00,arrivals,200,22\n")
    summary = chicago.json(*command, path)
    assert (summary["to"], len(summary["set_aside"])) == ("2026-06-02T00:00:00-05:00", 1)


def test_older_history_and_the_last_days_are_no_strays(chicago):
    old, older = instant("2019-06-01T00:00:00Z"), instant("2016-06-01T00:00:00Z")
    for start, days in ((old, 14), (older, 7), (instant(time.strftime("%Y-%m-01T00:00:00Z")) - 12 * DAY, 1)):
        assert chicago.json(*export(chicago, start, start + days * DAY))["stored"]["new"] == 96 * days
