"""Imports whose times cannot be right."""

import random
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from estimators.domain.vocabulary import DAY, HOUR, INTERVAL
from tests.support.field import instant, stamp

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


JUNE = instant("2026-06-01T00:00:00-05:00")


def traffic(home, start, days, zone="America/Chicago", form="%Y-%m-%d %H:%M", quietest=3):
    """Chicago's, as a clock in `zone` shows it. A time always has the same count."""

    def row(t):
        local = datetime.fromtimestamp(t, ZoneInfo("America/Chicago"))
        hour = (local.hour + local.minute / 60 + 3 - quietest) % 24
        rate = np.interp(hour, [0, 2, 4, 6, 9, 15, 20, 24], [70, 8, 8, 300, 180, 260, 200, 70])
        flow = round(rate + random.Random(t).gauss() * rate**0.5)
        return f"{datetime.fromtimestamp(t, ZoneInfo(zone)):{form}},arrivals,{max(flow, 1)},22\n"

    rows = map(row, range(start, start + int(days * DAY), INTERVAL))
    return "import", "readings", home.write("traffic.csv", "time,roadway,flow,speed\n" + "".join(rows))


@pytest.mark.parametrize(
    ("stored_days", "start", "days", "zone", "words"),
    [
        (0, JUNE, 3, "UTC", "quietest around 08:00, some 5 hours later"),
        (3, JUNE + 30 * DAY, 1, "UTC", "stored readings, but 5 hours later"),
        (7, JUNE + 30 * DAY, 3, "America/Los_Angeles", "stored readings, but 2 hours earlier"),
        (1, JUNE + DAY // 2, 0.25, "America/New_York", "stored already, and it has them 1 hour later"),
        (0, JUNE - 95 * DAY, 20, "Etc/GMT+6", "summer traffic comes 1 hour earlier"),
    ],
)
def test_traffic_on_another_clock_is_refused_until_its_zone_is_named(chicago, stored_days, start, days, zone, words):
    if stored_days:
        chicago.run(*traffic(chicago, JUNE, stored_days))
    command = traffic(chicago, start, days, zone)
    refusal = chicago.refusal(*command)
    assert (words in refusal, "--timezone UTC" in refusal) == (True, zone == "UTC"), refusal
    assert chicago.json(*command, "--as-is", "--dry-run")
    summary = chicago.json(*command, "--timezone", zone)
    assert (instant(summary["from"]), summary["stored"]["replaced"]) == (start, 0)


@pytest.mark.parametrize("quietest", [3, 13])
def test_the_flights_say_when_an_airport_is_busy_even_if_that_is_at_night(chicago, quietest):
    landings = (JUNE + (quietest + 2) * HOUR + day * DAY + i * 1200 for day in range(3) for i in range(55))
    rows = "".join(f"ZZ{i},arrival,{stamp(t)}\n" for i, t in enumerate(landings))
    chicago.run("import", "flights", chicago.write("flights.csv", "flight,direction,scheduled\n" + rows))
    assert "that of the flights" in chicago.refusal(*traffic(chicago, JUNE, 3, "UTC", quietest=quietest))
    assert chicago.json(*traffic(chicago, JUNE, 3, quietest=quietest))["notes"] == []


def test_times_with_offsets_are_taken_at_their_word_with_a_note(chicago):
    summary = chicago.json(*traffic(chicago, JUNE, 3, form="%Y-%m-%dT%H:%MZ"))
    assert "Check the offsets" in summary["notes"][0]


@pytest.mark.parametrize(
    ("roadway", "hours", "flows"),
    [
        ("departures", [2.5, 4, 9, 17, 19.5, 22.5, 23], [1, 150, 60, 50, 0, 0, 1]),
        ("arrivals", [0, 1, 6, 6.5, 10, 11, 23], [40, 1, 1, 0, 0, 60, 90]),
    ],
)
def test_a_small_airport_may_be_quietest_in_the_evening_or_the_morning(chicago, roadway, hours, flows):
    local = (datetime.fromtimestamp(JUNE + i * INTERVAL, ZoneInfo("America/Chicago")) for i in range(3 * 96))
    rows = (f"{t:%F %R},{roadway},{np.interp(t.hour + t.minute / 60, hours, flows):.0f},22\n" for t in local)
    file = chicago.write("small.csv", "time,roadway,flow,speed\n" + "".join(rows))
    assert chicago.json("import", "readings", file)["stored"]["new"] == 3 * 96


def test_a_file_can_be_imported_again_with_its_stamp_put_right(chicago):
    command = traffic(chicago, JUNE, 1)
    chicago.run(*command)
    assert "Check --stamp" in chicago.json(*command, "--stamp", "end")["notes"][0]
