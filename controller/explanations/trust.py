"""How far each roadway's model is trusted, and what changes it has seen, in plain words."""

from collections.abc import Sequence

from controller.config.site import SiteSettings
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DAY, ROADWAYS, Roadway
from estimators.site.changes import Change, Quantity
from estimators.site.model import SiteModel
from estimators.site.trust import LEAST_WARNINGS, NEEDED_HIT_RATES, Ground, Stance, Trust
from estimators.support.words import counted

NEWS_DAYS = 28
"""An older change is still allowed for, but no longer mentioned."""

_DOES = {
    Stance.PLANS: "plans ahead",
    Stance.WARNS: "reacts to jams, and warns early only when sure",
    Stance.REACTS: "only reacts to jams",
}
_BRIEFLY = {Stance.PLANS: "plans", Stance.WARNS: "warns when sure", Stance.REACTS: "reacts"}
_GROUNDS = {
    Ground.NO_MODEL: "there is no forecast yet",
    Ground.NO_CAPACITY: "its own traffic has not been seen to jam it, so its capacity is not known",
    Ground.CHAIN_ALONE: "it has only the configured capacity, and any flights, to go on",
    Ground.CONFIGURED: "its capacity is the configured one, though no warning has been tested on unseen days yet",
    Ground.SHORT_HISTORY: "with no flights and less than a week of readings, it cannot tell one weekday from another",
    Ground.UNTESTED: "its jams show its capacity, though no warning has been tested on unseen days yet",
}
_KEYS = {Quantity.SPEED: ("free_flow_speed", "critical_speed"), Quantity.CAPACITY: ("capacity",)}
"""The settings that override what a fit learns of each quantity."""


def trust_sentence(roadway: Roadway, trust: Trust) -> str:
    return f"On {roadway.label} curbwise {_DOES[trust.stance]}: {_GROUNDS.get(trust.ground) or _record(trust)}."


def trust_in_brief(trust: Sequence[Trust]) -> str:
    departures, arrivals = (_BRIEFLY[each.stance] for each in trust)
    if departures == arrivals:
        return f"{departures} on both roadways"
    return f"{departures} on Departures, {arrivals} on Arrivals"


def trust_sentences(trust: Sequence[Trust], model: SiteModel | None, settings: SiteSettings) -> list[str]:
    """One for each roadway, and one for each recent change."""
    changes = [c for c in model.changes if c.since > model.history_end - NEWS_DAYS * DAY] if model else []
    return [*map(trust_sentence, ROADWAYS, trust), *(_change(change, settings) for change in changes)]


def _record(trust: Trust) -> str:
    days, warnings = counted(trust.days, "unseen day", ".0f"), counted(trust.warnings, "warning")
    share = f"{trust.hit_rate or 0:.0%}"
    if trust.warnings < LEAST_WARNINGS:
        return f"over {days} it gave only {warnings}, too few to judge it by"
    if trust.stance is Stance.WARNS:
        return f"over {days} too many warnings were false, but {share} of the surest {trust.warnings} came true"
    if (trust.hit_rate or 0) >= NEEDED_HIT_RATES[0]:
        return f"over {days}, {share} of its {warnings} came true"
    record = f"over {days}, {'none' if share == '0%' else f'only {share}'} of its {warnings} came true"
    return f"{record}, but that may still be chance" if trust.stance is Stance.PLANS else record


def _change(change: Change, settings: SiteSettings) -> str:
    what = "speeds have" if change.quantity is Quantity.SPEED else "capacity has"
    seen = (
        f"A lasting change was seen on {change.roadway.label}: since about "
        f"{date_and_time(change.since, settings.timezone)} its {what} been {change.factor:.0%} of before."
    )
    roadway = getattr(settings, change.roadway)
    if configured := [key for key in _KEYS[change.quantity] if getattr(roadway, key)]:
        return f"{seen} Check the configured {' and '.join(configured)}, which a fit cannot change."
    return f"{seen} The model follows that."
