"""False alarms on real detectors, and how many planted faults are caught.

Curves are learned on the first half of each history and the second half is judged, as a service would. Every
alarm on a reading that is there counts as false; a real gap in the file does not. Each road is judged as it
reports, and again with its speeds rounded to whole numbers.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from controller.storage.journal.history import load_all
from estimators.detectors.doubts import jam_may_be_stuck, jam_may_be_unit, room_may_be_stuck, room_may_be_unit
from estimators.detectors.faults import Fault, find_faults, sound_history
from estimators.detectors.fit_curves import fit_curves
from estimators.detectors.streaks import WINDOW
from estimators.domain.vocabulary import SpeedUnit
from tests.support.home import Home
from tests.support.public_data import DATA

AUSTIN = "--time|Read Date|--date-order|mdy|--flow|Volume|--speed|Speed|--lane|Lane|--where"
FILES = {
    "I-10, Phoenix": ("i10/readings.csv", "America/Phoenix", ""),
    "A3, England": (
        "exports/uk_tris_TMUSite5509-2_DailyReport.csv",
        "Europe/London",
        "--stamp|end|--time|Local Date|--time|Local Time|--flow|Total Carriageway Flow|--speed|Speed Value"
        "|--speed-unit|km/h",
    ),
    "A64, England": (
        "exports/uk_webtris_api_A64_site6867_week.csv",
        "Europe/London",
        "--stamp|end|--time|Report Date|--time|Time Period Ending|--flow|Total Volume|--speed|Avg mph",
    ),
    **{
        f"Loop 360, Austin, {rows}": ("exports/us_austin_radar_per_lane.csv", "America/Chicago", f"{AUSTIN}|{rows}")
        for rows in ("Direction=NB", "Direction=SB", "Lane=NB_in", "Lane=NB_out", "Lane=SB_in", "Lane=SB_out")
    },
}
PLANTED = "zeros", "frozen", "impossible", "stuck flow", "stuck speed", "km/h for mph", "mph for km/h"


def real_histories(data):
    histories = {}
    for name, (path, timezone, columns) in FILES.items():
        flags = [*columns.split("|"), "--as", "arrivals"] if columns else []
        with tempfile.TemporaryDirectory() as folder:
            home = Home(Path(folder)).configure(timezone=timezone)
            home.run("import", "readings", data / path, *flags)
            with home.site().open_journal() as journal:
                histories[name] = load_all(journal)
    return histories


def halves(history):
    """Curves from the first, and the second."""
    middle = (history.start + history.end) // 2
    return fit_curves(sound_history(history.between(history.start, middle))), history.between(middle, history.end)


def false_alarm_share(history):
    """Of the intervals with a reading, and how many those are."""
    curves, judged = halves(history)
    alarmed = ~np.isin(find_faults(judged, curves), (Fault.NONE, Fault.SILENT))
    intervals = int(np.isfinite(judged.flow).any(axis=1).sum())
    return alarmed.any(axis=1).sum() / intervals, intervals


def doubted_shares(history):
    """Of the readings that show a jam, and of those that show room: how many there are, and how many are doubted."""
    curves, judged = halves(history)
    counts = np.zeros((2, 2), int)
    for r, curve in enumerate(curves):
        flow, speed = judged.flow[:, r], judged.speed[:, r]
        for row in np.flatnonzero((flow > 0) & (speed > 0)) if curve else ():
            recent = flow[max(0, row + 1 - WINDOW) : row + 1], speed[max(0, row + 1 - WINDOW) : row + 1]
            if curve.full_ratio(flow[row], speed[row]) < 1:
                counts[0] += (
                    1,
                    jam_may_be_unit(*recent, speed[row], curve) or jam_may_be_stuck(*recent, history.speed_unit, curve),
                )
            elif curve.critical_ratio(flow[row], speed[row]) >= 1:
                counts[1] += 1, room_may_be_unit(*recent, speed[row], curve) or room_may_be_stuck(*recent, curve)
    return counts


def false_jams(history, trials):
    """The false jams within 6 hours of a planted change to mph: those not yet named, and those not even doubted."""
    curves, judged = halves(history)
    curve = curves[1]
    daytime = (judged.hour_of_day >= 8) & (judged.hour_of_day < 18) & np.isfinite(judged.speed[:, 1])
    unnamed = undoubted = 0
    for first in np.random.default_rng(0).choice(np.flatnonzero(daytime[WINDOW:-WINDOW]) + WINDOW, trials):
        wrong = replace(judged, speed=judged.speed.copy())
        wrong.speed[first:, 1] /= SpeedUnit.MPH.in_kmh
        faults, flow, speed = find_faults(wrong, curves)[:, 1], wrong.flow[:, 1], wrong.speed[:, 1]
        seems_full = (curve.full_ratio(flow, speed) < 1) & (curve.full_ratio(flow, judged.speed[:, 1]) >= 1)
        for row in first + np.flatnonzero((seems_full & (faults == Fault.NONE))[first : first + WINDOW]):
            rows = slice(row + 1 - WINDOW, row + 1)
            unnamed += 1
            undoubted += not jam_may_be_unit(flow[rows], speed[rows], speed[row], curve)
    return unnamed, undoubted


def in_whole_numbers(history):
    return replace(history, speed=history.speed.round())


def planted(kind, flow, speed):
    """An hour's readings with this fault, and what it may be called."""
    return {
        "zeros": (0, np.nan, [Fault.ZEROS]),
        "frozen": (flow[0], speed[0], [Fault.FROZEN]),
        "impossible": (100, 120, [Fault.IMPOSSIBLE]),
        "stuck flow": (flow[0], speed, [Fault.FLOW_STUCK, Fault.FROZEN]),
        "stuck speed": (flow, speed[0], [Fault.SPEED_STUCK, Fault.FROZEN]),
        "km/h for mph": (flow, speed * SpeedUnit.MPH.in_kmh, [Fault.IN_KMH]),
        "mph for km/h": (flow, speed / SpeedUnit.MPH.in_kmh, [Fault.IN_MPH]),
    }[kind]


def caught_share(history, kind, trials):
    """Of faults planted on Arrivals between 08:00 and 18:00, those named within an hour."""
    curves, judged = halves(history)
    daytime = (judged.hour_of_day >= 8) & (judged.hour_of_day < 18) & np.isfinite(judged.speed[:, 1])
    caught = 0
    for row in np.random.default_rng(0).choice(np.flatnonzero(daytime[:-4]), trials):
        flow, speed, hour = judged.flow.copy(), judged.speed.copy(), (slice(row, row + 4), 1)
        flow[hour], speed[hour], names = planted(kind, flow[hour], speed[hour])
        caught += np.isin(find_faults(replace(judged, flow=flow, speed=speed), curves)[hour], names).any()
    return caught / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    trials = 30 if parser.parse_args().quick else 300
    for name, history in real_histories(DATA).items():
        share, intervals = false_alarm_share(history)
        rounded, _ = false_alarm_share(in_whole_numbers(history))
        print(f"{name}: false alarms in {share:.2%} of {intervals} intervals, and {rounded:.2%} in whole numbers")
        print("  caught: " + ", ".join(f"{kind} {caught_share(history, kind, trials):.0%}" for kind in PLANTED))
        for label, each in (("as sent", history), ("in whole numbers", in_whole_numbers(history))):
            (jams, jams_doubted), (clear, clear_doubted) = doubted_shares(each)
            print(f"  doubted, {label}: {jams_doubted} of {jams} real jams, {clear_doubted} of {clear} with room")
        unnamed, undoubted = false_jams(history, trials)
        print(f"  false jams after a change to mph: {unnamed} before it is named, of which {undoubted} are believed")


if __name__ == "__main__":
    main()
