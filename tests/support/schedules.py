"""Flight schedules as files."""

import numpy as np


def flights_csv(schedule, offset=""):
    rows = zip(
        schedule.names, schedule.arriving, schedule.scheduled.astype("datetime64[s]"), schedule.seats, strict=True
    )
    lines = [
        f"XX{name},{'arrival' if arriving else 'departure'},{time}{offset},{'' if np.isnan(seats) else int(seats)}\n"
        for name, arriving, time, seats in rows
    ]
    return "flight,direction,scheduled,seats\n" + "".join(lines)


def morning_bank(day):
    """A flights file whose departures overfill a roadway that takes 350, and whose one arrival is at night."""
    rows = [f"XX{n + 1},departure,{day} {7 + n // 30:02}:{n % 30 * 2:02},240" for n in range(75)]
    return "\n".join(["flight,direction,scheduled,seats", *rows, f"XX900,arrival,{day} 22:00,100"])
