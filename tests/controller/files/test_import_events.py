"""`import events`, `export events`, and taking an import back."""

import time

import pytest

from controller.storage.journal import calendar
from controller.usecases.calendar import Editor
from estimators.domain.mode_shift import ModeShift, ScheduledScenario
from estimators.domain.trip_rates import default_trip_rates
from estimators.domain.vocabulary import DAY, HOUR, LATEST
from tests.support.field import instant, stamp

PLAIN = "start,end,roadway,capacity_percent,demand_percent,reason\n"
START = "2026-06-01T06:00:00-07:00"
CROWDS = f"{START},2026-06-01T09:00:00-07:00,arrivals,,130,Crowds\n"


@pytest.fixture
def site(home):
    return home.configure()


def works(percent=50):
    return f"{START},2026-06-03T18:00:00-07:00,departures,{percent},,Works\n"


def load(home, rows, *flags, name="events.csv", header=PLAIN):
    return home.json("import", "events", home.write(name, header + rows), *flags)


def stored(home):
    return home.run("export", "events").removeprefix(PLAIN)


def standing(home):
    with home.site().open_journal() as journal:
        return calendar.standing(journal)


def test_the_plain_format_comes_back_as_it_went_in_and_twice_changes_nothing(site):
    rows = works() + CROWDS + "2026-07-01T00:00:00-07:00,,arrivals,0,,Demolished\n"
    assert load(site, rows, "--dry-run")["stored"]["new"] == 3
    assert stored(site) == ""
    assert load(site, rows)["import"] == 1
    before = standing(site)
    again = load(site, rows + works())
    assert (again["stored"]["unchanged"], again["import"], standing(site)) == (4, None, before)
    assert stored(site) == rows
    assert (before[2].entry.end, before[2].entry.capacity_share) == (LATEST, 0)

    site.run("backup", "all.zip")
    site.run("undo", "--yes")
    assert stored(site) == ""
    site.run("restore", "all.zip", "--replace")
    assert stored(site) == rows


def test_one_imported_after_the_fact_is_known_a_day_before_and_any_other_from_now(site):
    now = int(time.time())
    load(site, works() + f"{stamp(now + 2 * HOUR)},,arrivals,75,,Soon\n")
    past, coming = standing(site)
    assert past.known_from == instant(START) - DAY
    assert now <= coming.known_from <= time.time()


def test_every_kind_of_entry_survives_export_and_import(site, tmp_path):
    shift = ModeShift(before=default_trip_rates(), after=default_trip_rates(), seats_per_day=1000)
    scenario = ScheduledScenario(scenario={"name": "Rail"}, shift=shift)
    header = "Start;End;Roadway;Capacity percent;Reason;Repeat;Bars;Lanes closed;Lanes;People;Scenario\n"
    rows = (
        "2026-06-01;;Departures;;=Paving;weeknights 22:00 to 05:00;;1;3;;\n"
        "2026-06-02;2026-06-09;;;Police, ask;;Use Arrivals;;;;\n"
        "2026-06-03 12:00;2026-06-03 14:00;departures;;Cruise;;;;;3000;\n"
        "2026-06-04;2026-06-05;both;2,5 %;Snow;;;;;;\n"
        f"2026-06-05;;;;Rail;;;;;;{scenario.model_dump_json()}\n"
    )
    assert load(site, rows, header=header)["set_aside"] == []
    exported = site.run("export", "events")
    assert ",departures,66.7,,'=Paving,Mon-Fri 22:00-05:00,,1,3,," in exported
    other = type(site)(tmp_path / "other").configure()
    load(other, exported, header="")
    assert [each.entry for each in standing(other)] == [each.entry for each in standing(site)]
    assert load(site, exported, header="")["stored"]["unchanged"] == 5


def test_a_bad_row_is_set_aside_with_its_cause(site):
    causes = {
        f"{START},,upstairs,50,,": "roadway is not",
        f"{START},,,50,,": "no roadway",
        f"{START},,arrivals,0.5,,": "looks like a fraction",
        f"{START},,arrivals,-5,,": "capacity_percent",
        f"{START},,arrivals,,lots,": "not a number",
        f"{START},2026-05-01,arrivals,50,,": "must come after the start",
        f"{START},Friday,arrivals,50,,": "end is not a date",
    }
    set_aside = load(site, "\n".join(causes) + "\n" + works() * 7)["set_aside"]
    assert [row["line"] for row in set_aside] == list(range(2, 9))
    assert all(cause in row["cause"] for cause, row in zip(causes.values(), set_aside, strict=True))
    assert stored(site) == works()
    assert "no column 'end'" in site.refusal("import", "events", site.write("a.csv", PLAIN.replace("end", "until")))
    many = "".join(f"{stamp(instant(START) + n)},,arrivals,99,,\n" for n in range(1001))
    assert "at most 1,000" in site.refusal("import", "events", site.write("b.csv", PLAIN + many))
    assert stored(site) == works()


@pytest.mark.parametrize(
    ("undone", "left"),
    [((3, 2), works(50) + CROWDS), ((2, 3), works(50) + CROWDS), ((1,), works(0) + CROWDS), ((1, 3, 2), "")],
)
def test_a_correction_replaces_and_imports_are_undone_in_any_order(site, undone, left):
    load(site, works(50) + CROWDS, name="first.csv")
    assert load(site, works(25) + CROWDS, name="second.csv")["stored"]["replaced"] == 1
    load(site, works(0), name="third.csv")
    for number in undone:
        site.run("undo", number, "--yes")
    assert stored(site) == left


def test_what_staff_changed_outlasts_the_same_file_and_an_undo(site):
    load(site, works() + CROWDS)
    with site.site().open_journal() as journal, journal.transaction():
        Editor(site.site(), journal, instant(START) + HOUR, "olga").end(1)
    ended = f"{START},2026-06-01T07:00:00-07:00,departures,50,,Works\n"
    assert "Staff have changed" in load(site, works() + CROWDS)["notes"][0]
    assert stored(site) == ended + CROWDS
    site.run("undo", "--yes")
    assert stored(site) == ended


def test_a_moved_start_is_remarked_on_and_a_removal_can_be_undone(site):
    load(site, works())
    assert "multiply: 1 and 2." in load(site, works().replace("T06", "T08"))["notes"][0]
    site.run("remove", "events", "--from", "2026-06-01 07:00", "--to", "2026-06-02", "--yes")
    assert stored(site) == works()
    site.run("undo", "--yes")
    assert len(standing(site)) == 2


def test_bytes_that_the_locale_cannot_decode_cost_no_import_and_no_traceback(home):
    name = b"f\xeate.csv".decode(errors="surrogateescape")
    home.write(name, "start,end,roadway,capacity_percent\n2026-06-01 10:00,2026-06-01 12:00,arrivals,50\n")
    home.run("import", "events", name)
    assert "f\ufffdte.csv" in home.run("imports")
    assert "Use a UTF-8 locale" in home.refusal("export", "events", "--from", name)


def test_words_signs_and_bare_dates_mean_what_their_writer_meant_or_are_named(site):
    rows = (
        "2026-06-01 10:00,2026-06-01 14:00,departures,Closed,,Police\n"
        "2026-06-02,2026-06-02,departures,75,,All day\n"
        "2026-06-03,2026-06-05,arrivals,,130,Fair\n"
        "2026-06-06 10:00,,arrivals,,+20%,Growth\n"
    )
    said = site.run("import", "events", site.write("events.csv", PLAIN + rows))
    assert "line 5: its demand_percent has a sign" in said
    assert "which is left out (line 4)" in said
    entries = [version.entry for version in standing(site)]
    assert [(each.capacity_percent, (each.end - each.start) / HOUR) for each in entries] == [
        (0, 4),
        (75, 24),
        (100, 48),
    ]


def test_an_end_with_no_time_lets_the_last_night_finish(home):
    rows = [
        f"2027-06-07,{end},departures,50,{repeat}"
        for end, repeat in (
            ("2027-06-12", "Mon-Fri 22:00-05:00"),
            ("2027-06-12 00:00", "Mon-Fri 22:00-04:00"),
            ("2027-06-12", "daily 00:00-24:00"),
        )
    ]
    home.run("import", "events", home.write("e.csv", "\n".join(["start,end,roadway,capacity_percent,repeat", *rows])))
    assert [row["end"][:16] for row in home.export("events")] == ["2027-06-12T05:00", *["2027-06-12T00:00"] * 2]
