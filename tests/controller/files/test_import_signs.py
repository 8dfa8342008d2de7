import datetime as dt
import random

import pytest

from controller.config.wording import Wording
from controller.files.sign_text import meaning


def log(home, *rows):
    return home.write("log.csv", "start,end,message\n" + "".join(f'{on},{off},"{text}"\n' for on, off, text in rows))


@pytest.mark.parametrize(
    "text",
    [
        "[jl3]DEPARTURES FULL[np][pt25o0]USE[nl2][cf255,255,0]ARRIVALS",
        "DEPARTURES FULL USE [fl]ARRIVALS[/fl]",
        "<msg><line n='1'>USE</line>\n<line n='2'>ARRIVALS</line></msg>",
        "&lt;p&gt;Use&lt;br/&gt;Arrivals&lt;/p&gt;",
        "<page><line text='USE'/><line text='ARRIVALS'/></page>",
        "<page><text>USE</text><duration>2.5</duration></page><font value='3'/><text>ARRIVALS</text>",
        "USE[nl][mvcl40,1,10,ARRIVALS]",
        "<![CDATA[DO NOT WAIT[nl]USE[nl]ARRIVAL LEVEL]]>",
    ],
)
def test_a_diversion_is_found_among_other_messages_and_markup(home, text):
    texts = ["WELCOME", text, "DO NOT USE ARRIVALS", "FOG[nl]SLOW DOWN", "WELCOME"]
    path = log(home, *((f"2026-05-12 {h}:00", f"2026-05-12 {h + 1}:00", text) for h, text in enumerate(texts, 5)))
    summary = home.json("import", "signs", path)
    assert [(row["start"][11:16], row["end"][11:16], row["message"]) for row in home.export("signs")] == [
        ("06:00", "07:00", "use_arrivals")
    ]
    assert "'DO NOT USE ARRIVALS', 'WELCOME', 'FOG SLOW DOWN'" in summary["notes"][0]


def test_a_log_with_no_diversion_at_all_is_refused_with_its_messages(home):
    assert "'UPPER LEVEL BUSY'" in home.refusal(
        "import", "signs", log(home, ("2026-05-12 5:00", "2026-05-12 6:00", "UPPER LEVEL BUSY"))
    )


@pytest.fixture
def jams(home):
    """Writes ten days of readings, and gives the start of each day's jam."""
    rng, first = random.Random(2), dt.datetime.fromisoformat("2026-05-04")
    starts = [first + dt.timedelta(days=day, minutes=15 * rng.randrange(20, 40)) for day in range(10)]
    times = [first + dt.timedelta(minutes=15 * step) for step in range(11 * 96)]
    slow = {start + dt.timedelta(minutes=15 * step) for start in starts for step in range(4)}
    home.write(
        "r.csv", "time,roadway,flow,speed\n" + "".join(f"{t},departures,200,{8 if t in slow else 25}\n" for t in times)
    )
    return starts


def shifted(home, jams, hours):
    return log(
        home, *((t + dt.timedelta(hours=hours), t + dt.timedelta(hours=hours + 1), "use_arrivals") for t in jams)
    )


def test_a_log_in_utc_is_questioned_and_can_be_read_as_such(home, jams):
    home.run("import", "readings", "r.csv")
    assert "as if it is in UTC" in home.refusal("import", "signs", shifted(home, jams, 7))
    assert not home.json("import", "signs", "log.csv", "--timezone", "UTC")["notes"]
    assert home.export("signs")[0]["start"].startswith(jams[0].isoformat())


def test_another_shift_is_remarked_on_whichever_came_first_but_an_early_sign_is_not(home, jams):
    home.run("import", "signs", shifted(home, jams, 3))
    assert "3 hours off" in home.json("import", "readings", "r.csv")["notes"][0]
    assert "3 hours off" in home.json("import", "signs", "log.csv")["notes"][0]
    assert not home.json("import", "signs", shifted(home, jams, -0.75))["notes"]


@pytest.mark.parametrize("junk", ["&#" + "9" * 5000, "<" + "time" * 200_000], ids=["entity", "tag"])
def test_a_message_is_found_beside_a_long_run_of_junk(junk):
    assert meaning(f"USE ARRIVALS {junk}", Wording()) == "use_arrivals"
