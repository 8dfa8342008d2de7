"""A bad night: readings stream in while the service is killed, and Mosquitto and InfluxDB are restarted.

It runs once on each clock. On the readings' clock every interval is decided. On the wall clock the readings
are a backlog, and overrides and the stand-in sign's timer run in real seconds.
"""

import argparse
import random
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import httpx

from controller.config.wording import Wording
from controller.storage.journal import decisions, readings
from estimators.domain.vocabulary import DAY, DIVERSIONS, INTERVAL, LATEST, MINUTE, ROADWAYS
from tests.support.console import api_client
from tests.support.field import Field, instant
from tests.support.home import Home
from tests.support.servers import InfluxDB, ShippedMosquitto, eventually
from tests.support.sign import StandInSign

PATIENCE = 600


class TimedSign(StandInSign):
    """Notes when each lit message's timer would end it."""

    def __init__(self):
        super().__init__(clock=time.time)
        self.timers = []

    def write(self, name, value):
        super().write(name, value)
        if name == "6.3.0" and self.multi:
            self.timers.append((self.clock(), self.ends, self.multi))


def traffic(count, step, chance):
    """Readings that end a day ago, with a jam on each roadway in turn."""
    start = (int(time.time()) - count // 2 * step - DAY) // INTERVAL * INTERVAL
    return [
        readings.Reading(
            start + i * step, roadway, chance.randint(150, 330) * step // INTERVAL, round(speed + chance.random(), 2)
        )
        for i in range(count // 2)
        for roadway in ROADWAYS
        for speed in [8 if i * step // (90 * MINUTE) % 4 == 2 * roadway.column else 23]
    ]


def bad_night(folder, clock, step_minutes, count, kills, restarts, seed=1):
    """Gives the count of each kind of failure, and of what was done."""
    chance, step = random.Random(seed), step_minutes * MINUTE
    sent, measurement = traffic(count, step, chance), readings.TABLES[step]
    outages = chance.sample(range(kills), restarts), chance.sample(range(kills), restarts)
    with ExitStack() as stack:
        broker = stack.enter_context(ShippedMosquitto(folder / "mosquitto", anonymous=True))
        influx, sign = stack.enter_context(InfluxDB(folder / "influx")), stack.enter_context(TimedSign())
        field = stack.enter_context(Field(broker))
        home = Home(folder / "home").configure(
            broker, influx, speeds=True, tables=sign.toml(poll_seconds=1), extra=f"{step_minutes=}"
        )
        token = home.run("token", "create", "olga", "--role", "operator").strip()
        api = stack.enter_context(api_client(f"http://127.0.0.1:{home.console_port}", token))
        overrides, forgotten, mid_stream = [], 0, 0
        for life in range(kills + 1):
            with home.service("--clock", clock) as process:
                eventually(lambda: _is_ready(api), "the service", PATIENCE)
                shown = api.get("/api/sites/main").json()["sign"]
                if overrides and instant(shown["time"]) < instant(overrides[-1]["until"]):
                    forgotten += shown.get("until") != overrides[-1]["until"]
                if life == kills:
                    made = _let_settle(home, field, influx, sent, step)
                    break
                share = sent[life * count // kills : (life + 1) * count // kills]
                cut, first = chance.randrange(len(share) // 4, len(share)), 2
                _send(field, share[:first])
                eventually(lambda last=share[1]: last in _stored(home, step, last.time), "the backlog", PATIENCE)
                if life % 2 == 0:
                    overrides.append(_override(api, chance, f"Override {life}", clock, step_minutes))
                _send(field, share[first:cut])
                if life in outages[0]:
                    broker.restart()
                if life in outages[1]:
                    influx.restart(kill=True)
                _send(field, share[cut:])
                time.sleep(chance.uniform(0, 0.0002 * len(share)))
                process.kill()
            mid_stream += share[-1] not in _stored(home, step, share[-1].time)
        rows = influx.query(f"SELECT roadway, flow, speed FROM {measurement}")
    stored = Counter(_stored(home, step))
    forwarded = Counter((row["time"], row["roadway"], row["flow"], row["speed"]) for row in rows)
    decided = Counter(decision.time for decision in made)
    failures = {
        "lost from the journal": len(Counter(sent) - stored),
        "doubled in the journal": (stored - Counter(sent)).total(),
        "lost from InfluxDB": len(Counter(sent) - forwarded),
        "doubled in InfluxDB": (forwarded - Counter(sent)).total(),
        "quarter hours with a wrong count": _miscounted(sent, step, _stored(home, INTERVAL)),
        "set aside": len(home.export("set-aside")),
        "intervals not decided": sum(not decided[r.time + step] for r in sent[::2]) if clock == "readings" else 0,
        "overrides lost": forgotten + _overrides_broken(overrides, made),
        "messages past their expiry": _overstayers(field.signs(), sign.timers, made, clock),
    }
    done = {"readings": len(sent), "kills": kills, "of them mid-stream": mid_stream, "overrides": len(overrides)}
    return failures, done | {"restarts of each server": restarts, "sign activations": len(sign.timers)}


def _is_ready(api):
    try:
        return api.get("/readyz").is_success
    except httpx.TransportError:
        return False


def _send(field, share):
    for reading in share:
        field.send(*reading)


def _stored(home, step, start=0):
    with home.site().open_journal() as journal:
        return list(readings.between(journal, start, LATEST, step))


def _miscounted(sent, step, quarters):
    """Each whole quarter hour's reading must hold the vehicles of its steps."""
    flows, found = defaultdict(list), {(reading.time, reading.roadway): reading.flow for reading in quarters}
    for reading in sent:
        flows[reading.time // INTERVAL * INTERVAL, reading.roadway].append(reading.flow)
    return sum(found.get(slot) != sum(parts) for slot, parts in flows.items() if len(parts) == INTERVAL // step)


def _override(api, chance, reason, clock, step_minutes):
    minutes = chance.randint(2 * step_minutes, 48 * step_minutes) if clock == "readings" else chance.randint(2, 30)
    body = {"message": chance.choice(DIVERSIONS), "minutes": minutes, "reason": reason}
    return api.put("/api/sites/main/override", json=body).raise_for_status().json()["sign"]


def _let_settle(home, field, influx, sent, step):
    """Gives every decision that was made. Whatever has not arrived by then is counted as lost."""
    field.flush()
    counts, changed = None, time.monotonic()
    while counts != (len(sent), len(sent)) and time.monotonic() - changed < 60:
        if counts != (counts := (len(_stored(home, step)), influx.count(readings.TABLES[step]))):
            changed = time.monotonic()
        time.sleep(0.2)
    with home.site().open_journal() as journal:
        return [decision for _, decision in decisions.stored_after(journal, 0, 10**9)]


def _overrides_broken(overrides, made):
    """From its own first decision to the next override's, every decision before its end must be its own."""
    firsts = [next((i for i, d in enumerate(made) if d.reason.text == o["reason"]), None) for o in overrides]
    if None in firsts:
        return firsts.count(None)
    broken = 0
    for override, (first, last) in zip(overrides, pairwise([*firsts, len(made)]), strict=True):
        until, mine = instant(override["until"]), (override["message"], override["reason"])
        broken += any(
            ((d.message, d.reason.text) == mine and d.until == until) != (d.time < until) for d in made[first:last]
        )
    return broken


def _overstayers(heard, timers, made, clock):
    late = sum(
        instant(sign["expires"]) > min(instant(sign["time"]) + 20 * MINUTE, instant(sign.get("until", sign["expires"])))
        for sign in heard
    )
    for began, ends, multi in timers:
        allowed = began + 20 * MINUTE
        if clock == "wall":  # the last two, as a newer one may have been made while the packet was on its way
            standing = [d for d in made if d.time <= began and Wording().multi(d.message) == multi][-2:]
            allowed = max((d.expires for d in standing), default=0)
        late += ends > allowed
    return late


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--clock", choices=["readings", "wall"])
    parser.add_argument("--step-minutes", type=int, choices=[1, 5, 15], default=15, help="as many readings at each")
    options = parser.parse_args()
    size = (2000, 5, 1) if options.quick else (20_000, 50, 5)
    failed = False
    for clock in [options.clock] if options.clock else ["readings", "wall"]:
        with tempfile.TemporaryDirectory() as folder:
            failures, done = bad_night(Path(folder), clock, options.step_minutes, *size, options.seed)
        print(
            f"At {options.step_minutes} min, on the {clock} clock: "
            + ", ".join(f"{count} {what}" for what, count in done.items())
        )
        print("".join(f"  {count:5} {what}\n" for what, count in failures.items()), flush=True)
        failed |= any(failures.values())
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
