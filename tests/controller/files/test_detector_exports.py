"""Exports with lost rows, changing lanes, single vehicles and bands of speed."""

import datetime as dt
import gzip

import numpy as np
import pytest

from controller.files.speed_bands import band_edges, find_bands

START = dt.datetime.fromisoformat("2026-04-20 09:00")
BY_LANE = "--lane", "lane", "--flow", "n"


def at(seconds):
    return START + dt.timedelta(seconds=float(seconds))


def imported(home, text, *flags):
    summary = home.json("import", "readings", home.write("in.csv", text), "--as", "arrivals", *flags)
    return summary, [(float(r["flow"]), r["speed"] and float(r["speed"])) for r in home.export("readings")]


def refused(home, text, *flags):
    return home.refusal("import", "readings", home.write("in.csv", text), "--as", "arrivals", *flags)


def lanes(rows, seconds=900):
    """Each row maps a lane to its count, or to its count and speed."""
    cells = ((i, k, v if isinstance(v, tuple) else (v, 20)) for i, row in enumerate(rows) for k, v in row.items())
    return "time,lane,n,speed\n" + "".join(f"{at(i * seconds)},{k},{n},{v}\n" for i, k, (n, v) in cells)


@pytest.mark.parametrize(("seconds", "lost"), [(60, 0.01), (20, 0.005), (5, 0.01), (120, 0)])
def test_a_fine_file_with_ordinary_loss_gives_every_interval(home, seconds, lost):
    rng = np.random.default_rng(seconds)
    counts = rng.poisson(seconds / 8, (6 * 3600 // seconds, 3))
    rows = [{k: n for k, n in enumerate(row) if rng.random() >= lost} for row in counts]
    true = np.repeat(counts.sum(axis=1) / seconds, seconds).reshape(24, -1).sum(axis=1)
    assert [flow for flow, _ in imported(home, lanes(rows, seconds), *BY_LANE)[1]] == pytest.approx(true, rel=0.05)


def test_an_added_lane_counts_from_then_on(home):
    summary, readings = imported(home, lanes([{"a": 70, "b": 60}] * 30 + [{"a": 70, "b": 60, "c": 25}] * 3), *BY_LANE)
    assert [flow for flow, _ in readings] == [130] * 30 + [155] * 3
    assert summary["notes"] == ["Arrivals: lane 'c' is added at 2026-04-20 16:30, and counts from then on."]


def test_a_lane_that_ends_is_a_gap_unless_it_was_closed(home):
    text = lanes([{"a": 70, "b": 60}] * 4 + [{"a": 130}] * 3)
    summary, readings = imported(home, text, *BY_LANE)
    assert len(readings) == 4
    assert "lane 'b' is silent from 2026-04-20 10:00 to 2026-04-20 10:45" in summary["notes"][0]
    assert "--closed-lane 'b'" in summary["set_aside"][0]["cause"]
    assert "no lane 'c', only 'a', 'b'" in refused(home, text, *BY_LANE, "--closed-lane", "c")
    assert imported(home, text, *BY_LANE, "--closed-lane", "B")[1] == [(130, 20)] * 7


def test_a_lane_of_zeros_is_a_gap_unless_it_was_closed_or_the_calendar_explains_it(home):
    text = lanes([{"a": 70, "b": 60}] * 4 + [{"a": 70, "b": 0}] * 3)
    summary, readings = imported(home, text, *BY_LANE)
    assert (len(readings), summary["set_aside"][0]["cause"]) == (4, "lane 'b' is dead or frozen")
    assert "lane 'b' counts no vehicles from 2026-04-20 10:00 to 2026-04-20 10:45" in summary["notes"][0]
    works = home.write("events.csv", f"start,end,roadway,capacity_percent\n{at(3600)},{at(4500)},arrivals,50\n")
    home.run("import", "events", works)
    assert len(imported(home, text, *BY_LANE)[1]) == 5
    assert imported(home, text, *BY_LANE, "--closed-lane", "b")[1][4:] == [(70, 20)] * 3


@pytest.mark.parametrize("speed", [0, -1, 255])
def test_an_impossible_speed_in_one_lane_is_left_out_with_a_note(home, speed):
    summary, readings = imported(home, lanes([{1: (80, 24), 2: (70, speed)}]), *BY_LANE)
    assert readings == [(150, 24)]
    assert "impossible speed" in summary["notes"][0]


@pytest.mark.parametrize("count", [255, -1, 65535, "ERR"])
def test_an_impossible_count_in_one_lane_is_made_up_from_its_other_minutes(home, count):
    summary, readings = imported(home, lanes([{1: 6, 2: count if i == 4 else 4} for i in range(15)], 60), *BY_LANE)
    assert (readings, [row["line"] for row in summary["set_aside"]]) == ([(150, 20)], [11])
    text = "time,n1,v1,n2,v2\n" + "".join(f"{at(60 * i)},6,20,{count if i == 4 else 4},20\n" for i in range(15))
    summary, _ = imported(home, text, "--flow", "n1", "--flow", "n2", "--speed", "v1", "--speed", "v2")
    assert (summary["stored"]["unchanged"], "(line 6)" in summary["notes"][0]) == (1, True)


def test_single_vehicles_are_counted_and_give_their_median(home):
    passed = [(11, 41), (250, 18), (333, 22), (871, 23), (1850, 30), (2604, 35)]
    text = "Survey 7\nNo,Time,Class,Speed\n" + "".join(f"{i},{at(s)},2,{v}\n" for i, (s, v) in enumerate(passed))
    assert imported(home, text)[1] == [(4, 22.5), (0, ""), (2, 32.5)]


@pytest.mark.parametrize(("title", "jitter"), [("n", 0), ("n", 1), ("Volume", 25)])
def test_intervals_whose_count_was_not_named_are_not_taken_for_vehicles(home, title, jitter):
    rows = "".join(f"{at(60 * i + jitter * (i % 3))},7,20\n" for i in range(30))
    assert "no column 'flow'" in refused(home, f"time,{title},speed\n{rows}")
    assert imported(home, f"time,{title},speed\n{rows}", "--per-vehicle")[1] == [(15, 20)] * 2


def test_bands_give_the_median_of_all_the_readings_vehicles(home):
    rows = "".join(f"{at(300 * i)},9,{counts}\n" for i, counts in enumerate(["30,,0", "0,0,40", "0,20,30"]))
    header = "time,0 - 520 cm,0-20 km/h,20-40 km/h,40+ km/h\n"
    assert imported(home, header + rows)[1] == [(120, pytest.approx((40 + 20 / 7) / 1.609344, abs=1e-3))]
    flags = [f"--speed-band={band}" for band in ("a=<20", "b=20-40", "c=40+")]
    assert imported(home, "time,x,a,b,c\n" + rows, *flags, "--speed-unit", "km/h")[0]["stored"]["unchanged"] == 1


def test_a_band_that_is_no_number_is_not_taken_for_an_empty_one(home):
    text = f"time,<10,10-20,20+\n{at(0)},5,#REF!,5\n{at(900)},5,80,5\n"
    summary, readings = imported(home, text)
    assert (readings, summary["set_aside"]) == ([(90, 15)], [{"line": 2, "cause": "its 10-20 is not a number"}])


@pytest.mark.parametrize(
    "titles",
    [
        ["<=10", "11 to 20", "21 to 30", ">30"],
        ["spd_00_09", "spd_10_19", "spd_20_29", "spd_30_999"],
        ["Speed 0-10 (mph)", "Speed 10-<20 (mph)", "20 – 30 MPH", "Over 30 mph", "0-5", "Total"],
    ],
)
def test_bands_are_found_however_they_are_titled(titles):
    assert band_edges(find_bands(titles)).tolist() == [0, 10, 20, 30, 40]


def test_a_packed_file_with_no_header_is_read_by_its_columns_numbers(home):
    rows = [f"{at(300 * i)},{station},N,{50 * (i + 1)},{60 - 10 * i}\n" for i in range(3) for station in (71, 72)]
    (home.folder / "in.txt.gz").write_bytes(gzip.compress("".join(rows).encode()))
    flags = "--as", "arrivals", "--time", 1, "--where", "2=71", "--flow", 4, "--speed", 5
    home.run("import", "readings", "in.txt.gz", *flags)
    assert [(row["flow"], row["speed"]) for row in home.export("readings")] == [("300", "46.6667")]


def test_a_range_of_clock_times_gives_the_start_and_the_length(home):
    text = "day,period,flow,speed\n" + "".join(f"2026-04-20,09{m:02}_09{m + 5:02},10,20\n" for m in (0, 5, 10))
    assert imported(home, text, "--time", "day", "--time", "period", "--stamp", "end")[1] == [(30, 20)]


def test_counts_with_no_speed_are_refused_with_the_reason(home):
    message = refused(home, f"time,n\n{at(0)},40\n{at(900)},50\n", "--flow", "n")
    assert "cannot tell a jam from a quiet road" in message
    assert "backtest" in message
