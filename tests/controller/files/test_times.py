from zoneinfo import ZoneInfo

import pytest

from controller.files.table import read_table
from controller.files.times import read_times
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DateOrder

ZONE = ZoneInfo("America/Chicago")


def read(tmp_path, header, *rows):
    (tmp_path / "in.csv").write_text("\n".join([header, *rows]))
    names = header.split(",")
    times = read_times(read_table(tmp_path / "in.csv", names), names, DateOrder.MDY, ZONE)
    return [date_and_time(time, ZONE)[5:] if time > 0 else None for time in times.earlier.tolist()], times.span


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("t", "202602172030"),
        ("t", "Tuesday 17th of February 2026 20:30"),
        ("t", "20260218T023000Z"),
        ("t", "1771381800000"),
        ("t", "2026-02-17 19:30-07:00"),
        ("d,t", "2/17/2026 12:00:00 AM,2030.0"),
        ("d,t", "2026-02-17,0.854166667"),
        ("d,t", "2026-02-17,1899-12-30 20:30:00"),
        ("d,t", "2026-02-17T00:00:00Z,2030"),
        ("d,t", "2026-02-18T02:00:00Z,2030"),
        ("d,t", "2026-02-18,02:30Z"),
        ("date_utc,local", "2026-02-18,20:30"),
        ("d,h,m", "2026-02-17,20,30"),
        ("y,m,d,t", "2026,2,17,2030"),
        ("Month,DayOfMonth,Year,t", "Feb,17,26,8:30 PM"),
        ("y,m,d,h,n", "2026.0,2,17,20,30"),
    ],
)
def test_spellings_of_one_time(tmp_path, header, row):
    assert read(tmp_path, header, row) == (["02-17 20:30"], None)


def test_clock_times_as_numbers(tmp_path):
    times, _ = read(tmp_path, "d,t", *(f"2026-02-17,{clock}" for clock in (5, 45, 730, 2400, 1275, 2401, "", -5)))
    assert times == ["02-17 00:05", "02-17 00:45", "02-17 07:30", "02-18 00:00", None, None, None, None]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("d,t", ["2026-02-17,0645_0700", "2026-02-17,1145_1200"]),
        ("d,t", ["2026-02-17,06:45-07:00", "2026-02-17,11:45-12:00"]),
        ("d,t", ["2026-02-17,6:45 - 7:00 AM", "2026-02-17,11:45 - 12:00 PM"]),
        ("t", ["2026-02-17 06:45-06:59", "2026-02-17 11:45-11:59"]),
    ],
)
def test_a_range_gives_its_start_and_its_length(tmp_path, header, rows):
    assert read(tmp_path, header, *rows) == (["02-17 06:45", "02-17 11:45"], 900)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("t", "202611"),
        ("t", "2026111 20:30"),
        ("t", "10am Feb 2026"),
        ("t", "1 2026 utc"),
        pytest.param("t", "2026-02-17 20:30" + " " * 20_000 + "x", id="padded"),
        ("t", "12 mon 2026"),
        ("t", "17 Feb 8pm"),
        ("t", "2026-02-17 20:30+05:99"),
        ("d,t", "2026-02-17,1e308"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_no_part_of_a_time_is_invented(tmp_path, header, row):
    assert read(tmp_path, header, row) == ([None], None)
