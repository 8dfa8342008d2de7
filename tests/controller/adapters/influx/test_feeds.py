"""Somebody else's measurement, in a real InfluxDB."""

import json
import time
import urllib.request

import pytest

from controller.adapters.influx import poller
from tests.support.servers import InfluxDB, eventually

FEED = """
[[sites.main.feeds]]
roadway = "arrivals"
measurement = "radar 7"
database = "roads"
where = { way = "o'hare" }
seconds = 60
stamp = "end"
flow = "volume"
speed = '"mean kph"'
speed_unit = "km/h"
"""
END = int(time.time()) // 900 * 900
FLAGS = "import", "influx", "--measurement", "radar 7", "--database", "roads", "--as", "arrivals"


def write(server, ends, count=5, measurement=r"radar\ 7"):
    lines = [
        rf"{measurement},way={way},lane={lane} volume={count * lane}i,mean\ kph=32.18688 {end}"
        for end in ends
        for way in ("o'hare", "out")
        for lane in (1, 2)
    ]
    urllib.request.urlopen(f"{server.url}/write?db=roads&precision=s", "\n".join(lines).encode()).close()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with InfluxDB(tmp_path_factory.mktemp("influx")) as server:
        server.query("CREATE DATABASE roads")
        write(server, [end for end in range(END - 26 * 3600 + 60, END + 1, 60) if end % 6000])
        yield server


def stored(home):
    return [(row["flow"], row["speed"]) for row in home.export("readings")]


def test_a_feeds_history_is_loaded_and_its_losses_made_up(home, server):
    preview = home.configure(influx=server, tables=FEED).json("import", "influx", "--dry-run")
    assert (preview["stored"]["new"], stored(home), home.json("imports")["imports"]) == (104, [], [])
    summary = home.json("import", "influx")
    assert (stored(home), "scaled up" in summary["notes"][0]) == ([("225", "20")] * 104, True)
    flags = "--seconds", 60, "--flow", "volume", "--speed", "mean kph", "--speed-unit", "km/h", "--stamp", "end"
    again = home.json(*FLAGS, *flags, "--lane", "lane", "--where", "way=out")
    assert again["stored"] == {"new": 0, "unchanged": 104, "replaced": 0}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--seconds", 60, "--flow", "volum"], "Did you mean 'volume'"),
        (["--seconds", 60, "--flow", "volume", "--lane", "lane"], "Pick one series"),
        (["--seconds", 20, "--flow", "volume"], "Check the seconds"),
        (["--where", "way=in"], "no points"),
        ([], "not vehicles"),
        (["--own"], "not both"),
        (["--seconds", 60, "--flow", "volume", "--where", "way=out", "--closed-lane", "9"], "no lane '9'"),
    ],
)
def test_a_measurement_that_would_be_misread_is_refused(home, server, flags, cause):
    assert cause in home.configure(influx=server).refusal(*FLAGS, "--speed", "mean kph", *flags)


@pytest.mark.parametrize("flags", [["--stamp", "end"], ["--closed-lane", "1"]])
def test_a_flag_that_would_have_no_effect_is_refused(home, flags):
    assert "--measurement" in home.refusal("import", "influx", *flags)


def test_a_feed_polls_takes_up_a_correction_and_raises_an_alarm_if_it_cannot(home, server, monkeypatch):
    monkeypatch.setattr(poller, "POLL_SECONDS", 0.1)
    write(server, range(END - 1740, END + 1, 60), measurement="live")
    own_server = f'influx = {{ url = "{server.url}" }}\n'
    with home.configure(tables=FEED.replace("radar 7", "live") + own_server).embedded_service(False):
        eventually(lambda: stored(home) == [("225", "20")] * 2)
        write(server, [END], count=10, measurement="live")
        eventually(lambda: stored(home)[-1] == ("240", "20"))
    checks = {check["subject"]: check["verdict"] for check in json.loads(home.invoke("doctor", "--json")[1])["checks"]}
    assert checks["main Arrivals measurement live,way=o'hare"] == "ok"
    with home.configure(tables=FEED.replace("roads", "absent") + own_server).embedded_service(False) as service:
        eventually(lambda: "feed_unreachable" in [alarm.kind for alarm in service.alarms.active()])
