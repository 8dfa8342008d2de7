"""What scheduling a scenario, withdrawing one or installing a model has done to a site's forecast."""

from collections.abc import Sequence
from typing import Any

from controller.explanations.calendar import daily_change_words
from controller.reports.access_inputs import cancelled_edits_caution, entry_names
from controller.reports.report import Report, told
from controller.storage.site import Site
from controller.usecases.lasting_changes import change_records
from controller.usecases.scheduled_scenarios import Installed, Scheduled
from estimators.access.shifts import shift_between
from estimators.domain.calendar import Version
from estimators.domain.local_time import date_and_time, iso
from estimators.domain.mode_shift import ModeShift
from estimators.domain.vocabulary import ROADWAYS
from estimators.site.model import SiteModel
from estimators.support.words import listed


def _daily_changes(shift: ModeShift) -> dict[Any, float]:
    return dict(zip(ROADWAYS, (shift.daily_shares - 1).tolist(), strict=True))


def scheduled_summary(site: Site, done: Scheduled, model: SiteModel | None) -> Report:
    number, entry, dynamics = done.version.id, done.version.entry, model.dynamics if model else None
    assert entry.scenario
    shift = entry.scenario.shift
    (predicted,) = (record.predicted for record in change_records(site, model) if record.version.id == number)
    here = listed([f"{roadway.label} {share:+z.1%}" for roadway, share in zip(ROADWAYS, predicted, strict=True)])
    report = told(
        {"id": number, "name": entry.reason, "from": iso(entry.start, site.zone), "new": done.is_new}
        | {"model_change": _daily_changes(shift), "predicted": dict(zip(ROADWAYS, predicted, strict=True))}
        | {"on_top_of": [version.id for version in done.on_top_of]},
        f"{entry.reason} is {'now' if done.is_new else 'already'} calendar entry {number}, from "
        f"{date_and_time(entry.start, site.zone)}.",
        f"The model's change in a day's traffic is {daily_change_words(shift)}.",
        *([f"In this site's usual week, it comes to {here}."] if dynamics else []),
        *([f"It is on top of {entry_names(done.on_top_of)}."] if done.on_top_of else []),
        "Readings will correct its size, and `curbwise choice scheduled` will compare the two.",
    )
    if model and dynamics and entry.start < model.history_end and done.is_new:
        report.notices.append(
            "The last fit has readings from after that time, so the forecast adds only what that fit is unlikely to "
            "have learned. Run `curbwise fit` to measure the change."
        )
    if entry.scenario.changes_seats:
        report.lines(
            f"The flight schedule shows {entry.scenario.seats_shown:.0%} of its change of seats so far, and the "
            "forecast adds only the rest."
        )
    if shift.after.usual_seats != shift.before.usual_seats:
        report.notices.append(
            "The scenario's usual_seats does not reach the forecast. Give the new seats in the flight schedule."
        )
    return report


def withdrawn_summary(site: Site, old: Version, left: Version | None) -> Report:
    document = {"id": old.id, "name": old.entry.reason, "to": left and iso(left.entry.end, site.zone)}
    if left:
        ended = date_and_time(left.entry.end, site.zone)
        return told(document, f"{old.entry.reason} ends at {ended}. Fits still allow for the time that it held.")
    return told(document, f"{old.entry.reason} is withdrawn, and the forecast leaves it out.")


def installed_summary(site: Site, done: Installed) -> Report:
    rates, shift = done.new.rates, done.old and shift_between(done.old, done.new)
    # A forecast takes its seats from the flights, whatever the file says of them.
    per_seat = shift and shift.model_copy(update={"after": rates})
    caution = cancelled_edits_caution(done.old, done.new, done.cancelled) if done.old and done.cancelled else ""
    report = told(
        rates.model_dump()
        | {"model_change": per_seat and _daily_changes(per_seat), "forecast_follows_model": not done.is_fitted}
        | {"cautions": [caution] if caution else []},
        f"Installed for {site.name}. 100 departing seats put {100 * rates.per_departing_seat[0]:.1f} vehicles on "
        f"Departures, and 100 arriving seats put {100 * rates.per_arriving_seat[1]:.1f} on Arrivals.",
    )
    if per_seat:
        report.lines(f"For the same flights, that is {daily_change_words(per_seat)} against the last model.")
    report.text(_WHEN_FITTED if done.is_fitted else _WHEN_NOT_FITTED)
    report.cautions(filter(None, [caution, _stacking(done.scheduled)]))
    return report


_WHEN_FITTED = (
    "The forecast and the sign do not change: this site is fitted, so they follow its readings, and the next fit "
    "scales this model to them too. The model now decides what a scenario does, and how many vehicles a crowd brings. "
    "If traffic itself is going to change, run `curbwise choice schedule SCENARIO --from TIME`."
)
_WHEN_NOT_FITTED = (
    "This site has no fitted forecast, so its forecast follows this model until the first fit scales it to the "
    "readings. Restart a running service for it to take effect."
)


def _stacking(scheduled: Sequence[Version]) -> str:
    if not scheduled:
        return ""
    return (
        f"The file is taken to describe the airport before {entry_names(scheduled)}. Withdraw any that it already "
        "includes, with `curbwise choice withdraw N --mistake`, and then run `curbwise fit`."
    )
