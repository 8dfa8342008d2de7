"""What stored history would have cost under other signs, and how well the model reproduces what it did cost."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from estimators.domain.history import History
from estimators.domain.local_time import wall_seconds
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL, INTERVALS_PER_DAY, MINUTE, Instant
from estimators.support.arrays import Bools, Floats, Ints, runs
from estimators.support.documents import Frozen
from estimators.support.estimate import Estimate
from simulators.replay.reconstruction import Run
from simulators.replay.stretches import Reproduction, Setting, Stretch, weeks
from simulators.trial.record import SignPolicy
from simulators.trial.rules import SpeedThreshold

SIGNS = ("logged", "dark", "threshold", "curbwise")
MOST_WEEKS = 18
"""Of a longer period, this many weeks are simulated, evenly spread."""
ONE_WEEK_IN = {5 * MINUTE: 2, MINUTE: 4}
"""A shorter step takes more decisions, so fewer weeks are simulated."""
LEAST_DAYS = {INTERVAL: 28, 5 * MINUTE: 14, MINUTE: 7}
"""By step. A shorter period is reconstructed several times, up to 8, to make about this many."""
RESPONSE_DRAWS = 40


class SignScore(Frozen):
    """A day, on average."""

    vehicle_hours_lost: Estimate
    """Queueing on both roadways, and each diverted party's change of level."""
    vehicle_hours_saved: Estimate
    """Against a dark sign."""
    hours_congested: Estimate
    """Both roadways added together."""
    hours_lit: float
    warning_minutes: Estimate | None
    """How long it was lit before a jam would have begun under a dark sign; negative is late."""
    jams_answered: float | None
    """The share of those jams for which it was lit at all."""


class WhatIf(Frozen):
    days: float
    """With readings, of those that were simulated."""
    hours_a_day: float
    """Under 24 where some times of day are seldom or never recorded. Those are no part of any figure."""
    signs: dict[str, SignScore]
    vehicle_hours_saved_over_logged: Estimate
    """What curbwise saves a day beyond the logged sign, on the same days and draws."""
    reproduction: Reproduction


@dataclass(frozen=True)
class Trials:
    """One stretch of history, reconstructed once."""

    start: Instant
    daily: Floats
    """By response (its mean, then draws), sign, measure (lost, congested, lit, recorded) and day: hours."""
    warnings: list[Floats]
    """By sign: minutes for each jam, NaN where it stayed dark."""
    congested: Bools
    """Recorded, then modelled, for each reading."""
    recorded_at: Ints
    """The local time of day of each interval with readings, in intervals."""


def stretches(history: History, start: Instant, step: int = INTERVAL) -> list[tuple[Stretch, int]]:
    """The pieces to simulate, each with a seed. They are independent, so they can run side by side."""
    chosen = weeks(history, start)
    if step < INTERVAL:  # the last is passed over, since it may be only a few hours
        chosen = chosen[: -1 : ONE_WEEK_IN[step]] or chosen
    if len(chosen) > MOST_WEEKS:
        chosen = [chosen[round(place)] for place in np.linspace(0, len(chosen) - 1, MOST_WEEKS)]
    repeats = int(np.clip(LEAST_DAYS[step] // max(history.between(start, history.end).days_recorded, 1), 1, 8))
    return [(week, seed) for seed, week in enumerate(chosen * repeats)]


def try_signs(
    setting: Setting, new_controller: Callable[[], SignPolicy], stretch: Stretch, seed: int, step: int = INTERVAL
) -> Trials:
    """The threshold and the controller get readings, and decide, every `step` seconds."""
    really_lit = stretch.history.lit
    stretch = stretch._replace(history=setting.response.at_todays_rates(stretch.history))
    history, counted, rates = stretch.history, stretch.counted, setting.mean_rates
    drawn, count = setting.reconstruct(history, seed), setting.delay_count(history)
    world = drawn.at_step(step, seed)
    threshold = SpeedThreshold((setting.curves[0].critical_speed, setting.curves[1].critical_speed))
    tried = [
        world.under_plan(history.lit, rates),
        world.under_plan(0 * history.lit, rates),
        world.under_policy(threshold, rates),
        world.under_policy(new_controller(), rates),
    ]
    lit = [really_lit, *(run.history.lit for run in tried[1:])]
    day_starts = np.arange((stretch.start - history.start) // INTERVAL, len(history), INTERVALS_PER_DAY)

    def by_day(each_sign: list[Run]) -> Floats:
        unfounded, measures = count.unfounded_hours(*each_sign[:2]), []
        for run, shares in zip(each_sign, lit, strict=True):
            lost = count.waiting_hours(run, unfounded) + count.diversion_hours(run)
            hours = np.array([run.congested, shares, np.full(lost.shape, 0.5)]) * INTERVAL / HOUR
            measures.append(np.concatenate([lost[None], hours]).sum(axis=2) * counted)
        return np.asarray(np.add.reduceat(measures, day_starts, axis=-1))

    def under(draw: Floats) -> list[Run]:
        other = world.had_drivers_obeyed(draw, rates)
        return [other.under_plan(run.history.steps.lit, draw) for run in tried]

    daily = [by_day(tried), *(by_day(under(draw)) for draw in setting.response.rate_draws[:RESPONSE_DRAWS])]
    jams = tried[1].congested & counted[:, None]
    return Trials(
        stretch.start,
        np.array(daily),
        [_warnings(jams, shares) for shares in lit],
        setting.congestion(stretch, drawn, seed),
        wall_seconds(history.times[counted], history.zone) % DAY // INTERVAL,
    )


def summarise(trials: list[Trials]) -> WhatIf:
    """Intervals cover the uncertain response and the differences between days, but not errors of the model."""
    rng, starts = np.random.default_rng(0), sorted({trial.start for trial in trials})
    # A day that was reconstructed several times is still one day's evidence.
    by_week = [np.mean([trial.daily for trial in trials if trial.start == start], axis=0) for start in starts]
    daily = np.concatenate(by_week, axis=-1)
    daily = daily[..., daily[0, 0, 3] > 0]
    count, repeats = daily.shape[-1], len(trials) // len(starts)
    resampled = np.einsum(
        "rsmd,rbd->rbsm", daily[1:], rng.multinomial(count, [1 / count] * count, (len(daily) - 1, 10))
    )
    totals = np.concatenate([daily[:1].sum(axis=-1), resampled.reshape(-1, *daily.shape[1:3])])
    # Scaling a daytime export, or one morning's peak, up to 24 hours would invent jams at night.
    seen = np.bincount(np.concatenate([trial.recorded_at for trial in trials]))
    hours_a_day = (seen > seen.max() / 4).sum() * INTERVAL / HOUR
    lost, congested, lit, _ = (totals / totals[..., 3:] * hours_a_day).transpose(2, 1, 0)

    def estimate(figures: Floats) -> Estimate:
        spread = Estimate.of(figures[1:])
        return Estimate(mean=figures[0], low=min(spread.low, figures[0]), high=max(spread.high, figures[0]))

    signs = {}
    for s, name in enumerate(SIGNS):
        warnings = np.concatenate([trial.warnings[s] for trial in trials])
        given = warnings[np.isfinite(warnings)]
        jams = -(-len(given) // repeats)
        signs[name] = SignScore(
            vehicle_hours_lost=estimate(lost[s]),
            vehicle_hours_saved=estimate(lost[SIGNS.index("dark")] - lost[s]),
            hours_congested=estimate(congested[s]),
            hours_lit=lit[s, 0],
            warning_minutes=Estimate.of(rng.choice(given, (400, jams)).mean(axis=1)) if len(given) else None,
            jams_answered=len(given) / len(warnings) if len(warnings) else None,
        )
    return WhatIf(
        days=totals[0, 0, 3] / hours_a_day,
        hours_a_day=hours_a_day,
        signs=signs,
        vehicle_hours_saved_over_logged=estimate(lost[SIGNS.index("logged")] - lost[SIGNS.index("curbwise")]),
        reproduction=Reproduction.of([trial.congested for trial in trials], repeats),
    )


def _warnings(jams: Bools, lit: Floats) -> Floats:
    minutes = []
    for jammed, share in zip(jams.T, lit.T, strict=True):
        for start, end in runs(jammed):
            during = np.flatnonzero(share[start:end])
            first = start + during[0] if len(during) else None
            while first and share[first - 1]:
                first -= 1
            minutes.append(np.nan if first is None else (start - first - 1 + share[first]) * INTERVAL / MINUTE)
    return np.array(minutes)
