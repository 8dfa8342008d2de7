"""Fits a site on what is stored, and decides what becomes of the result."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from controller.storage.fit_scope import FitScope, load_scope
from controller.storage.journal import decisions
from controller.storage.journal import history as journal_history
from controller.storage.lock import is_in_use
from controller.storage.site import Site
from controller.usecases.fitting import fit_site
from controller.usecases.models import load_model
from controller.usecases.periods import recorded_part
from controller.usecases.progress import Announce
from controller.usecases.scoring import score_on_stored
from estimators.domain.history import History
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import EARLIEST, LATEST, ROADWAYS, WEEK, Instant
from estimators.errors import FitError, InputError
from estimators.site.model import SiteModel
from estimators.site.noise import noisy_roadways
from estimators.site.trust import Score
from estimators.support.words import listed

WHAT_TO_DO = (
    "If some readings are bad, name them with `curbwise fit --leave-out FROM..TO`. "
    "If the roads really are like this now, run `curbwise fit --force`."
)
SUSPECT_RATIO = 1.25
"""Errors differ this much from one fortnight to the next. Beyond it, the last model is tried on the same days."""


class Limits(NamedTuple):
    """A new fit's error is too large once it is over `ratio` times another's, plus `margin`."""

    ratio: float
    margin: float


SAME_DAYS = {"flow": Limits(1.3, 0.02), "speed": Limits(2, 0.03)}
"""Against the last model, on the same days."""
OWN_DAYS = {"flow": Limits(2, 0.1), "speed": Limits(3, 0.05)}
"""Against the best that any fit has scored since the last forced one. This catches readings that no model could
predict, even if they come a day at a time."""


@dataclass(frozen=True)
class FitRequest:
    start: Instant | None = None
    end: Instant | None = None
    leave_out: tuple[tuple[Instant, Instant], ...] = ()
    all_history: bool = False
    """Forget the start and the periods that earlier fits were given."""
    force: bool = False
    rough: bool = False


class Fitted(NamedTuple):
    model: SiteModel
    scope: FitScope
    is_trial: bool
    """Whether the site goes on with the model that it had."""


NIGHTLY = FitRequest()


def refit(site: Site, request: FitRequest = NIGHTLY, announce: Announce = lambda stage: None) -> Fitted:
    """Raises FitError rather than replace a better model."""
    scope = _scope(site, request)
    with site.open_journal() as journal:
        start, end = recorded_part(journal, scope.start, request.end or LATEST)
        history = scope.apply(journal_history.load(journal, start, end))
        has_run = next(decisions.between(journal, EARLIEST, LATEST), None) is not None
    last = _last_model(site) if request.end is None and not request.force else None
    if last and last.dynamics:
        _refuse_noise(history, last)
    model = fit_site(site, history, int(time.time()), announce, sample=not request.rough)
    if request.end is not None and (has_run or is_in_use(site.folder.parent)):
        model.save(site.trial_model_path)
        return Fitted(model, scope, is_trial=True)
    if last:
        _refuse_if_worse(site, model, last)
        model = _with_earlier_record(model, last, scope)
    model.save(site.model_path)
    site.trial_model_path.unlink(missing_ok=True)
    if request.end is None and scope != load_scope(site):
        scope.save(site.fit_scope_path)
    return Fitted(model, scope, is_trial=False)


def _scope(site: Site, request: FitRequest) -> FitScope:
    kept = FitScope() if request.all_history else load_scope(site)
    if request.start is None and request.end is not None and request.end <= kept.start:
        raise InputError(
            f"An earlier `fit --from` keeps every fit to the time from {date_and_time(kept.start, site.zone)}. "
            "Give a later --to, or a --from as well."
        )
    left_out = tuple(sorted({*kept.left_out, *request.leave_out}))
    return FitScope(start=kept.start if request.start is None else request.start, left_out=left_out)


def _last_model(site: Site) -> SiteModel | None:
    try:
        return load_model(site)
    except InputError:  # any fit is better than one that cannot be used
        return None


def _with_earlier_record(new: SiteModel, last: SiteModel, scope: FitScope) -> SiteModel:
    """Only of days that are still like the present."""
    if not (new.scores and last.scores):
        return new
    start = max([scope.start, *(end for _, end in scope.left_out), *(change.since for change in new.changes)])
    scores = tuple(score.after(earlier, start) for score, earlier in zip(new.scores, last.scores, strict=True))
    return new.model_copy(update={"scores": scores})


def _refuse_noise(history: History, last: SiteModel) -> None:
    """One day of it hardly moves a score over 14."""
    if noisy := noisy_roadways(history, last.history_end):
        raise FitError(
            f"The last day's counts on {listed([roadway.label for roadway in noisy])} jump about like noise, "
            f"so the model in use is kept. {WHAT_TO_DO}"
        )


def _refuse_if_worse(site: Site, new: SiteModel, last: SiteModel) -> None:
    if not (last.dynamics and new.scores):
        return
    before = last.scores or score_on_stored(site, last, last.history_end - WEEK, last.history_end)
    if not before:
        return
    errors = _errors(new.scores)
    fault = _worse(errors, [score.least_errors for score in before], OWN_DAYS)
    if not fault and _worse(errors, _errors(before), dict.fromkeys(OWN_DAYS, Limits(SUSPECT_RATIO, 0))):
        same_days = score_on_stored(site, last, new.scores[0].since, new.history_end)
        fault = _worse(errors, _errors(same_days), SAME_DAYS) if same_days else ""
    if fault:
        raise FitError(f"The new fit is worse than the model in use. On unseen days {fault}. {WHAT_TO_DO}")


def _errors(scores: tuple[Score, Score]) -> list[dict[str, float]]:
    return [score.errors for score in scores]


def _worse(new: list[dict[str, float]], old: list[dict[str, float]], limits: dict[str, Limits]) -> str:
    """In what way, or nothing."""
    for roadway, ours, theirs in zip(ROADWAYS, new, old, strict=True):
        for quantity, (ratio, margin) in limits.items():
            if ours[quantity] > ratio * theirs[quantity] + margin:
                return (
                    f"its {roadway.label} {quantity}s are out by {ours[quantity]:.0%}, against {theirs[quantity]:.0%}"
                )
    return ""
