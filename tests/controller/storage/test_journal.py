"""What counts as shown, and when a flight's news was known."""

import sqlite3

import pytest

from controller.core.reasons import NoCongestion
from controller.core.state import Decision, Source
from controller.storage.journal import decisions, flight_writing, flights, history, signs
from controller.storage.journal.flight_updates import Flight
from estimators.domain.history import SignPeriod
from estimators.domain.vocabulary import HOUR, Direction, Message
from tests.support.field import instant

T = instant("2026-06-01T06:00:00-07:00")
NONE, USE_ARRIVALS, USE_DEPARTURES = Message


@pytest.fixture
def journal(home):
    with home.site().open_journal() as journal:
        yield journal


def publish(journal, time, message, proposed=None):
    decisions.store(journal, Decision(time, time + 1200, message, Source.AUTO, NoCongestion(), proposed=proposed), time)


def test_a_published_message_is_shown_up_to_its_successor_or_expiry(journal):
    publish(journal, T, USE_ARRIVALS)
    publish(journal, T + 900, USE_ARRIVALS)
    publish(journal, T + 2700, NONE, proposed=USE_DEPARTURES)
    assert history.load(journal, T, T + HOUR).lit.tolist() == [[1, 0], [1, 0], [1 / 3, 0], [0, 0]]


def test_confirmations_overrule_what_was_published_and_an_imported_log_overrules_both(journal):
    publish(journal, T, USE_ARRIVALS)
    signs.confirm(journal, T + 300, NONE, "test")
    signs.confirm(journal, T + 900, USE_DEPARTURES, "test")
    signs.store_log(journal, [SignPeriod(T + 1000, T + 1100, NONE)], "test", T)
    assert signs.shown(journal, T, T + HOUR) == [
        (T, T + 300, USE_ARRIVALS),
        (T + 900, T + 1000, USE_DEPARTURES),
        (T + 1100, T + HOUR, USE_DEPARTURES),
    ]


def test_a_sign_log_in_the_operators_own_words(home):
    text = "Date;On;Off;Text\n13.06.2026;23:40;00:10;DEPARTURES FULL / USE ARRIVALS\n"
    text += "14.06.2026;06:00;06:30;Use_Departures\n"
    command = "import", "signs", home.write("log.csv", text), "--start", "date", "--start", "on", "--end", "off"
    assert [home.json(*command, "--message", "text")["stored"]["new"] for _ in range(2)] == [2, 0]
    assert [tuple(row.values()) for row in home.export("signs")] == [
        ("2026-06-13T23:40:00-07:00", "2026-06-14T00:10:00-07:00", "use_arrivals"),
        ("2026-06-14T06:00:00-07:00", "2026-06-14T06:30:00-07:00", "use_departures"),
    ]


def test_a_flights_update_is_not_seen_before_it_was_known(journal):
    flight = Flight(T, Direction.ARRIVAL, "AB1", 180)
    flight_writing.store(journal, [flight], T - 5 * HOUR)
    flight_writing.store(journal, [flight._replace(seats=None, estimated=T + HOUR)], T - 3 * HOUR)
    flight_writing.store(journal, [flight._replace(cancelled=True)], T - HOUR)
    versions = flights.versions_around(journal, T, T)
    known = [versions.as_known_at(T - hours * HOUR) for hours in (6, 4, 2, 0)]
    assert [k.expected.tolist() for k in known] == [[], [T], [T + HOUR], []]
    assert known[2].seats.tolist() == [180]


def test_a_past_cancellation_in_a_file_is_known_only_at_the_scheduled_time(home, journal):
    path = home.write("f.csv", "flight,direction,scheduled,cancelled\n=cmd,Departure,2026-06-01 06:00,yes\n")
    assert [home.json("import", "flights", path)["stored"]["unchanged"] for _ in range(2)] == [0, 1]
    versions = flights.versions_around(journal, T, T)
    assert (len(versions.as_known_at(T - 1)), len(versions.as_known_at(T))) == (1, 0)
    assert home.export("flights")[0]["flight"] == "'=CMD"


def test_a_journal_from_a_newer_release_is_left_alone(home, journal):
    with sqlite3.connect(journal.path) as other:
        other.execute("PRAGMA user_version = 99")
    assert "format 99, from a newer curbwise" in home.refusal("export", "readings")
