"""Stores a site's samples, and decides when each step has all that it is going to get.

A step is combined as soon as every lane has reported its end, or a sample of a later step comes. Failing both, it is
combined a little after its last samples should have come. A sample that is later still opens it again. All of this
is in the journal, so neither a restart nor a failed commit loses track.
"""

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from controller.config.feeds import FeedSettings
from controller.config.site import SiteSettings
from controller.core.timekeeping import CLOCK_SKEW
from controller.service.clocks import Clock
from controller.service.feeds.messages import read_message
from controller.service.feeds.steps import Outcome, combine_step, lanes_in_use
from controller.service.receipts import is_copy
from controller.storage.journal import feed_steps, lanes, samples
from controller.storage.journal.database import Journal
from controller.storage.journal.lanes import LaneRecord
from controller.storage.journal.readings import STRAY_SECONDS
from controller.storage.journal.samples import Sample
from estimators.detectors.samples import MAX_LANES
from estimators.detectors.vehicles import LONGEST_LULL
from estimators.domain.vocabulary import DAY, INTERVAL, MINUTE, ROADWAYS, Instant, Roadway
from estimators.errors import InputError

PATIENCE_SECONDS = 15
"""How long one lane's message may trail another's."""
SETTLE_SECONDS = 2
"""The wait for lanes that are not known yet, and on the readings' clock for any."""
PREFIX = "feeds"


def delivery_topic(feed: FeedSettings, source: str) -> str:
    """How a feed's message is addressed in a site's inbox. `source` is its own topic, or its series in InfluxDB."""
    return f"{PREFIX}/{feed.key}/{source}"


class Closed(NamedTuple):
    roadway: Roadway
    start: Instant
    outcome: Outcome
    had_reading: bool


class FeedIntake:
    def __init__(self, journal: Journal, clock: Clock, settings: SiteSettings, step: int) -> None:
        self._journal, self._clock, self._settings, self._step = journal, clock, settings, step
        self._feeds = {feed.key: feed for feed in settings.feeds}
        self._patience = PATIENCE_SECONDS if clock.is_real else SETTLE_SECONDS

    def store(self, key: str, source: str, payload: bytes, retained: bool, receipt: int, now: Instant) -> list[str]:
        """Gives the causes of whatever in it was not used."""
        if (feed := self._feeds.get(key)) is None:
            return ["its feed was changed or removed while it waited"]
        try:
            sent, causes = read_message(feed, source, payload, self._journal.zone, self._journal.speed_unit, now)
        except InputError as error:
            sent, causes = [], [str(error)]
        known = {lane.name: lane for lane in lanes.of_roadway(self._journal, feed.roadway) if lane.feed == key}
        usable, changed = False, []
        for sample in sent:
            try:
                self._check_time(sample, now, max((lane.last for lane in known.values()), default=sample.start))
                if self._store_sample(self._lane(feed, known, sample), sample, retained, receipt):
                    changed.append(sample)
                usable |= sample.flow is not None
            except InputError as error:
                causes.append(str(error))
        for name in {sample.lane for sample in changed}:
            lanes.save(self._journal, known[name])
        if changed:
            self._schedule(feed.roadway, changed, now)
        if usable or causes:
            lanes.note_message(self._journal, key, None if usable else causes[0])
        return list(dict.fromkeys(causes))

    def take_up_step(self, now: Instant) -> None:
        """After a change of step, the samples of the interval under way are combined again, so that no gap opens."""
        if int(self._journal.recall("feeds_step") or INTERVAL) == self._step:
            return
        self._journal.remember("feeds_step", str(self._step))
        in_use = [
            lane for road in ROADWAYS for lane in lanes_in_use(self._journal, road, self._settings.feeds_of(road))
        ]
        since = max((lane.last for lane in in_use), default=now) // INTERVAL * INTERVAL
        feed_steps.forget_from(self._journal, since, self._step)
        for lane in in_use:
            for start in range(since, lane.last, self._step):
                due = self._waiting_time(now) + max(0, start + self._step - lane.last)
                feed_steps.open_if_new(self._journal, Roadway(lane.roadway), start, due)

    def is_due(self, now: Instant) -> bool:
        return bool(self._feeds and feed_steps.due_by(self._journal, self._waiting_time(now)))

    def close_due(self, now: Instant) -> Iterator[Closed]:
        for roadway, start in feed_steps.due_by(self._journal, self._waiting_time(now)) if self._feeds else ():
            feeds = self._settings.feeds_of(roadway)
            outcome = combine_step(self._journal, roadway, feeds, start, self._step)
            had_reading = feed_steps.close(self._journal, roadway, start, outcome.gap)
            if self._clock.is_real and outcome.reading and any(feed.seconds is None for feed in feeds):
                # No message will say that no vehicle passed in the next.
                next_end = start + 2 * self._step
                feed_steps.open_if_new(self._journal, roadway, start + self._step, next_end + self._patience)
            yield Closed(roadway, start, outcome, had_reading)

    def forget_old(self, now: Instant) -> None:
        oldest = now - self._settings.keep_samples_days * DAY
        samples.forget_before(self._journal, oldest)
        lanes.forget_unused(self._journal, oldest - self._step, self._feeds)

    def _waiting_time(self, now: Instant) -> float:
        """The readings' clock stands still while messages are awaited, so waits go by the wall there too."""
        return self._clock.exactly(now) if self._clock.is_real else time.time()

    def _check_time(self, sample: Sample, now: Instant, latest: Instant) -> None:
        if not self._clock.is_real:
            # A simulator may take up again after a long pause, but not in the future.
            if abs(sample.start - latest) > STRAY_SECONDS and not latest < sample.start <= time.time():
                raise InputError("time: is more than half a year from the feed's other samples, so a clock is wrong")
            return
        if (ahead := sample.start + sample.seconds - now) > CLOCK_SKEW:
            raise InputError(
                f"time: it ends {round(ahead / MINUTE)} minutes from now. Check the detector's clock and time zone, "
                'and whether the feed needs stamp = "end"'
            )
        if sample.start < now - self._settings.keep_samples_days * DAY:
            raise InputError("time: it is older than keep_samples_days")

    def _lane(self, feed: FeedSettings, known: dict[str, LaneRecord], sample: Sample) -> LaneRecord:
        if sample.lane not in known:
            if len(known) >= MAX_LANES:
                raise InputError(f"lane: the feed has {MAX_LANES} lanes already, so this is not what names them")
            known[sample.lane] = lanes.add(self._journal, feed.key, feed.roadway, sample.lane, sample.start)
        return known[sample.lane]

    def _store_sample(self, lane: LaneRecord, sample: Sample, retained: bool, receipt: int) -> bool:
        if sample.may_have_twin:
            if is_copy(receipt, samples.receipts(self._journal, lane.id, sample)):
                return False
            sample = sample.with_receipt(receipt)
        end = sample.start + sample.seconds
        if not samples.store(self._journal, lane.id, sample, replace=not retained, is_latest=end == lane.last):
            return False
        if sample.flow and end > lane.last:
            lane.closed = False
        if sample.flow is not None:
            lane.last_counted = max(lane.last_counted, end)
        lane.first, lane.last, lane.samples = min(lane.first, sample.start), max(lane.last, end), lane.samples + 1
        return True

    def _schedule(self, roadway: Roadway, changed: Sequence[Sample], now: Instant) -> None:
        step, records = self._step, lanes_in_use(self._journal, roadway, self._settings.feeds_of(roadway))
        starts = {t // step * step for s in changed for t in (s.start, s.start + max(s.seconds - 1, 0))}
        for start in sorted(starts):
            feed_steps.set_due(self._journal, roadway, start, self._waiting_time(now) + self._wait(records, start))
        # Single vehicles from different lanes come slightly out of order.
        passed = max(sample.start - (0 if sample.seconds else self._patience) for sample in changed)
        if not changed[0].seconds:
            self._open_lull(roadway, records, min(starts), now)
        feed_steps.make_due(self._journal, roadway, passed - step)

    def _wait(self, records: Sequence[LaneRecord], start: Instant) -> float:
        """Seconds from now until a step should be combined."""
        end, reached = start + self._step, max(lane.last for lane in records)
        awaited = [lane for lane in records if not lane.closed and start - self._step <= lane.last < end]
        if reached < end or awaited:
            return max(0, end - reached) + self._patience
        return SETTLE_SECONDS if any(lane.first >= start for lane in records) else 0

    def _open_lull(self, roadway: Roadway, records: Sequence[LaneRecord], start: Instant, now: Instant) -> None:
        """Schedules the steps before `start` in which no vehicle passed, since no message did that for them."""
        before = samples.last_start(self._journal, [lane.id for lane in records], start - LONGEST_LULL, start) or start
        for empty in range(before // self._step * self._step + self._step, start, self._step):
            feed_steps.open_if_new(self._journal, roadway, empty, self._waiting_time(now) + self._patience)
