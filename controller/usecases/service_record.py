"""What the service did in a period, and what that saved.

Time before the site's first decision is no outage, but silence after its last one is. Unless the model's history ends
within a week of the period's end, the driver response is measured again up to that end.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from controller.storage.fit_scope import load_scope
from controller.storage.journal import decisions, proposals, readings
from controller.storage.journal import history as journal_history
from controller.storage.journal.database import Journal
from controller.storage.journal.proposals import Outcome, Proposal
from controller.storage.site import Site
from controller.usecases.lasting_changes import ChangeRecord, change_records
from controller.usecases.models import load_model, site_curves, site_trust
from controller.usecases.progress import Progress, unwatched
from controller.usecases.replay import site_setting
from controller.usecases.sign_history import SignHistory, sign_history
from estimators.demand.lasting import MEASURED_DAYS
from estimators.detectors.congestion import Curves, critical_ratios
from estimators.detectors.faults import sound_history
from estimators.domain.history import History, SignPeriod, lit_shares
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DAY, INTERVAL, LATEST, WEEK, Instant, Message
from estimators.errors import FitError, InputError
from estimators.response.fit import MEMORY, fit_response
from estimators.response.posterior import Response
from estimators.site.model import SiteModel
from estimators.site.trust import Trust
from estimators.support.arrays import Floats, runs
from simulators.replay import savings
from simulators.replay.stretches import WARM_UP, Setting, weeks

FRESH_MODEL = WEEK
"""A model whose history ends this near the period's end has the response of that time."""


class Jams(NamedTuple):
    """Of one roadway, as recorded."""

    spells: int
    intervals: int
    with_sign: int
    """The spells during which its message was shown."""


@dataclass(frozen=True)
class ServiceRecord:
    signs: SignHistory
    in_service_since: Instant | None
    """The site's very first decision."""
    traffic: History
    """Without its faults."""
    jams: tuple[Jams, Jams] | None
    """None while the critical speeds are unknown."""
    proposals: list[Proposal]
    trust: list[Trust]
    setting: Setting | None
    savings: savings.Savings | None
    """None without a queue model or without readings. What was forgone is by the proposals' outcome."""
    changes: list[ChangeRecord]
    """The lasting changes of demand that were being measured in the period."""

    @property
    def lapsed_messages(self) -> set[Message]:
        return {proposal.message for proposal in self.proposals if proposal.outcome is Outcome.LAPSED}


def service_record(
    site: Site, start: Instant, end: Instant, now: Instant, progress: Progress = unwatched
) -> ServiceRecord:
    model = load_model(site)
    curves = site_curves(site, model)
    with site.open_journal() as journal:
        start, end = _covered(journal, start, end, now)
        first, last = -(-start // INTERVAL) * INTERVAL, end // INTERVAL * INTERVAL
        history = journal_history.load(journal, first - WARM_UP, max(first, last))
        signs, in_service = sign_history(journal, start, end), decisions.period(journal)
        asked = list(takewhile(lambda proposal: proposal.end > start, proposals.newest_first(journal, end)))[::-1]
        if model and model.dynamics and curves and history.lit.any():
            model = _with_response_of_the_time(site, journal, model, curves, last)
    history = sound_history(history, curves)
    traffic = history.between(first, last)
    setting = site_setting(site, model, traffic)
    return ServiceRecord(
        signs=signs,
        in_service_since=in_service[0] if in_service else None,
        traffic=traffic,
        jams=_jams(traffic, curves) if curves else None,
        proposals=asked,
        trust=site_trust(site, model),
        setting=setting,
        savings=_savings(setting, history, first, asked, progress) if setting else None,
        changes=change_records(site, model, start - MEASURED_DAYS * DAY, end),
    )


def _covered(journal: Journal, start: Instant, end: Instant, now: Instant) -> tuple[Instant, Instant]:
    """From the site's first record at the earliest. Silence up to a given end counts, since it may be an outage."""
    stored = [period for period in (readings.period(journal), decisions.period(journal)) if period]
    if not stored:
        raise InputError("Nothing is stored yet. Run the service, or import some history.")
    first, last = min(period[0] for period in stored), max(period[1] for period in stored)
    start, end = max(start, first), last if end == LATEST else min(end, max(now, last))
    if start >= end:
        known = f"{date_and_time(first, journal.zone)} to {date_and_time(last, journal.zone)}"
        raise InputError(f"Nothing is recorded in that period. The records run from {known}.")
    return start, end


def _with_response_of_the_time(
    site: Site, journal: Journal, model: SiteModel, curves: Curves, end: Instant
) -> SiteModel:
    """Fits the response again up to `end`, unless the model is of that time. How many obey drifts over the months."""
    if abs(model.history_end - end) > FRESH_MODEL:
        history = load_scope(site).apply(journal_history.load(journal, end - MEMORY, end))
        with suppress(FitError):
            response = fit_response(history, curves)
            pairs = zip(response.messages, model.response.messages, strict=True)
            messages = tuple(fitted if then.is_prior else then for then, fitted in pairs)
            return model.model_copy(update={"response": Response(messages=messages)})
    return model


def _jams(traffic: History, curves: Curves) -> tuple[Jams, Jams]:
    departures, arrivals = (
        Jams(len(spells := runs(jammed)), int(jammed.sum()), sum(bool(lit[on:off].any()) for on, off in spells))
        for jammed, lit in zip(critical_ratios(traffic, curves).T < 1, traffic.lit.T, strict=True)
    )
    return departures, arrivals


def _savings(
    setting: Setting, history: History, start: Instant, asked: Sequence[Proposal], progress: Progress
) -> savings.Savings | None:
    def had_it_been_lit(outcome: Outcome) -> Floats:
        periods = [SignPeriod(p.start, p.end, p.message) for p in asked if p.outcome is outcome]
        lit = np.minimum(history.lit + lit_shares(periods, history.start, len(history)), 1)
        return setting.response.at_todays_rates(replace(history, lit=lit)).lit

    chosen = weeks(setting.response.at_todays_rates(history), start)
    if not chosen:
        return None
    outcomes = sorted({proposal.outcome for proposal in asked} & {Outcome.LAPSED, Outcome.APPROVED})
    others = {outcome.value: had_it_been_lit(outcome) for outcome in outcomes}
    try_week = partial(savings.try_week, setting, others, history.start, len(chosen))
    return savings.add_up(list(progress(map(try_week, chosen), "Simulating", len(chosen))), others)
