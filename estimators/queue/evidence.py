"""A history as the particle filter takes it."""

import numpy as np

from estimators.demand.forecaster import Forecaster
from estimators.detectors.congestion import QUIET_LOAD, Curves, SpeedFlowCurve, free_speed_at
from estimators.domain.history import History
from estimators.domain.local_time import step_of_day, wall_seconds
from estimators.domain.steps import Steps
from estimators.domain.vocabulary import DAY, HOUR, INTERVAL
from estimators.queue.cuts import announced_cuts, true_cut
from estimators.queue.particle_filter import Evidence
from estimators.support.arrays import Bools, Floats
from estimators.support.compiled import kernel

CLEAR_LOAD = 0.72
"""Of capacity. Below it, even an uneven quarter hour leaves no queue."""
BUSY_LOAD, CLEAR_SPEED_SHARE = 0.4, 0.88
"""Above this load, a speed under this share of the free branch's may be the start of a queue."""
LEAST_SPEED_SHARE = 0.01
"""The filter takes its logarithm."""
FEWEST_TIMED = 3
"""The speed of fewer vehicles in a step is one driver's whim."""
SLOW_STEP_SHARE = 0.8
"""Of free speed. A slower step may be the start of a queue, however light the traffic."""
LEVEL_KEEP = 0.95
"""Of the counts behind the lasting level, each interval: a memory of five hours."""
ORDINARY_LEVELS = (0.93, 1.07)
"""The filter's own level follows a day that is this close to usual."""
LEVEL_CUSHION = 500
"""Vehicles that must pass before an excess is half believed."""


def critical_share(curve: SpeedFlowCurve) -> float:
    return float(curve.critical_speed / free_speed_at(curve, curve.capacity))


def full_share(curve: SpeedFlowCurve) -> float:
    return float(curve.full_speed / free_speed_at(curve, curve.capacity))


def gather(
    history: History, curves: Curves, baseline: Floats, forecaster: Forecaster, rates: Floats, settled: int = 0
) -> tuple[Evidence, Evidence]:
    """`baseline` is expected demand by interval, and `rates` the response by hour of day, each by roadway.

    In the first `settled` intervals only demand is of interest, so free-moving traffic needs no particles.
    """
    wall, residuals = wall_seconds(history.times, history.zone), forecaster.residuals
    diverted_share = history.lit * rates[wall % DAY // HOUR]
    expected = baseline * _lasting_level(history.flow, baseline)
    scales, events = forecaster.filter_scales(expected, wall), history.events.known_at(history.end)
    gained = (diverted_share * expected)[:, ::-1]
    columns = [history.flow, expected, scales[0], residuals.noise(scales), 1 - diverted_share, gained]
    by_roadway = np.array(columns).transpose(2, 0, 1).copy()

    def one(r: int) -> Evidence:
        terms, curve, speed = residuals.simplified[r], curves[r], history.speed[:, r]
        flow, expected, scale, noise, kept, gained = by_roadway[r]
        cuts = announced_cuts(events, r, history.start, INTERVAL, len(history))
        evidence = Evidence(
            flow=flow,
            speed_share=speed / free_speed_at(curve, flow),
            expected=expected,
            scale=scale,
            noise=noise,
            kept=kept,
            gained=gained,
            cut=cuts.share,
            cut_deviation=cuts.deviation,
            clear=np.empty(len(flow)),
            level_keep=terms.level_keep,
            level_variance=terms.level_variance,
        )
        _mark_clear(evidence, speed < curve.critical_speed_at(flow), curve.capacity, settled)
        return evidence

    return one(0), one(1)


def gather_steps(
    steps: Steps, recent: History, coarse: tuple[Evidence, Evidence], curves: Curves, rates: Floats
) -> tuple[Evidence, Evidence]:
    """The same evidence from steps of `recent`. They start with its intervals, and may run on a little past them.

    A step is clear if its whole interval is, and it is not itself slow.
    """
    per = steps.per_interval
    rows = np.arange(len(coarse[0].flow))
    interval, middles = np.minimum(np.arange(len(steps)) // per, rows[-1]), (np.arange(len(steps)) + 0.5) / per - 0.5

    def each_step(by_interval: Floats) -> Floats:
        return np.asarray(np.interp(middles, rows, by_interval) / per)

    diverted_share = steps.lit * rates[step_of_day(steps.times, recent.zone, HOUR)]
    expected, events = [each_step(seen.expected) for seen in coarse], recent.events.known_at(recent.end)

    def one(r: int) -> Evidence:
        seen, flow = coarse[r], steps.flow[:, r].copy()
        # The free branch was learned on 15 minutes' flow, and one minute's says little of the load.
        load = each_step(np.where(np.isnan(seen.flow), seen.expected, seen.flow)) * per
        speed_share = np.maximum(steps.speed[:, r] / free_speed_at(curves[r], load), LEAST_SPEED_SHARE)
        speed_share[flow < FEWEST_TIMED] = np.nan
        cuts = announced_cuts(events, r, steps.start, steps.seconds, len(steps))
        return Evidence(
            flow=flow,
            speed_share=speed_share,
            expected=expected[r],
            scale=each_step(seen.scale),
            noise=each_step(seen.noise),
            kept=1 - diverted_share[:, r],
            gained=diverted_share[:, 1 - r] * expected[1 - r],
            cut=cuts.share,
            cut_deviation=cuts.deviation,
            clear=seen.clear[interval] * (np.isfinite(flow) & ~(speed_share < SLOW_STEP_SHARE)),
            level_keep=seen.level_keep ** (1 / per),
            level_variance=seen.level_variance,
            seconds=steps.seconds,
        )

    return one(0), one(1)


@kernel
def _mark_clear(e: Evidence, congested: Bools, capacity: float, settled: int) -> None:
    was_free = True
    for t in range(len(e.flow)):
        load = e.flow[t] / (capacity * (1 - true_cut(e.cut[t], e.cut_deviation[t])))
        # A few slow cars are no queue, unless they are slow enough for the critical ratio to say so.
        if load < QUIET_LOAD and not congested[t]:
            e.speed_share[t] = np.nan
        elif e.speed_share[t] < LEAST_SPEED_SHARE:
            e.speed_share[t] = LEAST_SPEED_SHARE
        free = not congested[t] and not (load > BUSY_LOAD and e.speed_share[t] < CLEAR_SPEED_SHARE)
        light = load < CLEAR_LOAD or (
            t < settled and load > 0 and not e.cut[t] and not congested[min(t + 1, len(e.flow) - 1)]
        )
        e.clear[t] = free and light and was_free  # the end of a jam still shows how long its queue was
        was_free = free


@kernel
def _lasting_level(flow: Floats, baseline: Floats) -> Floats:
    """The filter's level fades within hours, so a holiday's lasting excess is taken out beforehand."""
    level, counted, expected = np.ones((len(flow), 1)), 0.0, 0.0
    for t in range(len(flow)):
        counted, expected = counted * LEVEL_KEEP, expected * LEVEL_KEEP
        for r in range(2):
            if not np.isnan(flow[t, r]):
                counted, expected = counted + flow[t, r], expected + baseline[t, r]
        ratio = (counted + LEVEL_CUSHION) / (expected + LEVEL_CUSHION)
        level[t] += ratio - min(max(ratio, ORDINARY_LEVELS[0]), ORDINARY_LEVELS[1])
    return level
