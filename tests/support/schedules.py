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
