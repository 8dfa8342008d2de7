import itertools
import random

import pytest

from controller.storage.journal import actions, flight_writing, readings
from controller.storage.journal.flight_updates import Flight
from estimators.domain.vocabulary import Direction, Roadway

EIGHT = 1778598000  # 2026-05-12 08:00 at the site


def readings_file(rng):
    rows = (f"2026-05-12 08:{15 * i:02},arrivals,{rng.choice([50, 60])},20" for i in rng.sample(range(4), 3))
    return ["time,roadway,flow,speed", *rows]


def signs_file(rng):
    on = rng.randrange(6, 9)
    return [
        "start,end,message",
        f"2026-05-12 {on}:00,2026-05-12 {on + 2}:30,use_{rng.choice(['arrivals', 'departures'])}",
    ]


def flights_file(rng):
    rows = (
        f"QQ{n},D,2026-05-12 08:{rng.choice([10, 20])},{rng.choice([90, 120])},{rng.choice(['yes', 'no'])}"
        for n in rng.sample(range(1, 6), 3)
    )
    return ["flight,direction,scheduled,seats,cancelled", *rows]


FILES = {"readings": readings_file, "signs": signs_file, "flights": flights_file}


def load(home, kind, lines, *flags):
    return home.json("import", kind, home.write("in.csv", "\n".join(lines)), *flags)["import"]


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (2, 1, 0), (1, 2, 0)])
def test_undoing_in_any_order_leaves_what_the_other_imports_alone_would_give(home, tmp_path, kind, order):
    rng = random.Random(f"{kind}{order}")
    files, numbers = [], []
    while len(files) < 3:
        if number := load(home, kind, lines := FILES[kind](rng)):
            files.append(lines)
            numbers.append(number)
    for step, place in enumerate(order):
        home.run("undo", numbers[place], "--yes")
        other = type(home)(tmp_path / f"other{step}").configure()
        for standing in sorted(order[step + 1 :]):
            load(other, kind, files[standing])
        assert home.export(kind) == other.export(kind)


@pytest.mark.parametrize("kind", FILES)
def test_previews_change_nothing_and_a_removal_can_be_undone(home, kind):
    lines = FILES[kind](random.Random(1))
    assert load(home, kind, lines, "--dry-run") is None
    assert (home.export(kind), home.json("imports")["imports"]) == ([], [])
    load(home, kind, lines)
    whole, removal = home.export(kind), ["remove", kind, "--from", "2026-05-12", "--to", "2026-05-13"]
    for command, flags in itertools.product((["undo"], removal), ([], ["--yes", "--dry-run"])):
        assert home.json(*command, *flags)["removed"] == len(whole)
    assert home.export(kind) == whole
    home.run(*removal, "--yes", "--reason", "wrong detector")
    assert home.export(kind) == []
    assert home.json("undo", "--yes")["restored"] == len(whole)
    assert home.export(kind) == whole
    assert "was undone" in home.refusal("undo", 2, "--yes")
    with home.site().open_journal() as journal:
        undone, removed, imported = (action for _, action in actions.latest(journal, 9))
    assert (undone.detail[:11], removed.reason) == ("Undid no. 2", "wrong detector")
    assert "from in.csv" in imported.detail


def test_undoing_a_replacement_brings_the_withdrawn_flights_back(home):
    load(home, "flights", ["flight,direction,scheduled", "QQ1,D,2026-05-12 08:00", "QQ2,D,2026-05-12 09:00"])
    with home.site().open_journal() as journal:
        before = journal.sql.execute("SELECT * FROM flights").fetchall()
        load(
            home,
            "flights",
            ["flight,direction,scheduled", "QQ2,D,2026-05-12 09:30", "QQ3,D,2026-05-12 09:40"],
            "--replace",
        )
        assert {"removed": 1, "restored": 2, "kept": 0}.items() <= home.json("undo", "--yes").items()
        assert journal.sql.execute("SELECT * FROM flights").fetchall() == before


def test_what_a_feed_has_said_since_is_left_alone(home):
    load(home, "flights", ["flight,direction,scheduled", "QQ1,D,2026-05-12 08:00", "QQ2,D,2026-05-12 09:00"])
    load(home, "readings", ["time,roadway,flow,speed", *(f"2026-05-12 08:{m},arrivals,5,20" for m in ("00", "15"))])
    with home.site().open_journal() as journal, journal.transaction():
        flight_writing.store(journal, [Flight(EIGHT + 600, Direction.DEPARTURE, "QQ1")], EIGHT - 600)
        readings.store(journal, [readings.Reading(EIGHT, Roadway.ARRIVALS, 7, 20)], "feed", EIGHT + 900)
    assert [home.json("undo", "--yes")["kept"] for _ in range(2)] == [1, 1]
    assert [row["scheduled"][11:16] for row in home.export("flights")] == ["08:10"]
    assert [row["flow"] for row in home.export("readings")] == ["7"]


def test_a_withdrawn_flight_comes_back_beside_an_older_one_of_its_number(home):
    with home.site().open_journal() as journal:
        twins = [Flight(EIGHT + hours * 3600, Direction.DEPARTURE, "QQ1") for hours in (0, 2)]
        flight_writing.store(journal, twins, EIGHT - 86400)
    before = home.export("flights")
    load(home, "flights", ["flight,direction,scheduled", "QQ1,D,2026-05-12 10:00"], "--replace")
    assert len(home.export("flights")) == 1
    home.run("undo", "--yes")
    assert home.export("flights") == before


@pytest.mark.parametrize("kind", FILES)
def test_a_file_that_brought_nothing_new_outlasts_the_undoing_of_the_one_before(home, kind):
    lines = FILES[kind](random.Random(2))
    for name, rows in (("bad.csv", lines), ("bad.csv", lines), ("good.csv", lines[:2])):
        home.run("import", kind, home.write(name, "\n".join(rows)))
    assert [entry["file"] for entry in home.json("imports")["imports"]] == ["bad.csv", "good.csv"]
    home.run("undo", 1, "--yes")
    assert len(home.export(kind)) == 1
    home.run("undo", 2, "--yes")
    assert home.export(kind) == []
