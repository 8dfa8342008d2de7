"""Marks a lane as closed. Often only a person can tell that from a lane whose detector has died."""

from controller.files.lane_history import is_among
from controller.service.feeds.steps import lanes_in_use
from controller.storage.journal import actions, feed_steps, lanes
from controller.storage.journal.lanes import LaneRecord
from controller.storage.site import Site
from estimators.detectors.lane_faults import Condition
from estimators.domain.vocabulary import LATEST, ROADWAYS, Instant, Roadway
from estimators.errors import InputError


def close_lane(site: Site, name: str, roadway: Roadway | None, operator: str, now: Instant) -> LaneRecord:
    """Its silence or zeros count as no vehicles, until it counts one again. Its gaps are combined again."""
    with site.open_journal() as journal, journal.transaction():
        known = [
            lane
            for road in ([roadway] if roadway else ROADWAYS)
            for lane in lanes_in_use(journal, road, site.settings.feeds_of(road))
        ]
        named = [lane for lane in known if is_among(lane.name, [name])]
        if len(named) != 1:
            choices = "; ".join(f"{lane.name!r} on {lane.roadway}" for lane in named or known) or "none has reported"
            raise InputError(f"{name!r} names {len(named) or 'no'} lanes. The choices: {choices}.")
        (lane,) = named
        lane.closed = True
        if (spell := lane.spell()) and spell.end == LATEST and not spell.condition.is_frozen:
            lane.condition = Condition.CLOSED
            feed_steps.reopen(journal, Roadway(lane.roadway), spell.start, lane.judged_until)
        lanes.save(journal, lane)
        feed_steps.reopen_gaps(journal, Roadway(lane.roadway), lane.last_counted)
        actions.store(
            journal, actions.Action(operator, "detector", f"Marked {lane.name} on {lane.roadway} as closed"), now
        )
    return lane
