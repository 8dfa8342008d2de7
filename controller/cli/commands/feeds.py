"""`curbwise feeds`."""

import time
from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import SiteOptions
from controller.reports.report import Report, told
from estimators.domain.vocabulary import Roadway
from estimators.errors import InputError

commands = typer.Typer(
    name="feeds", help="Connect detectors and flight boards, and see each lane.", no_args_is_help=True
)

RoadwayOption = Annotated[Roadway | None, typer.Option("--as", case_sensitive=False, help="Its roadway.")]
ENOUGH_TIMES = 3


@command(commands)
def listen(
    topic: Annotated[str, typer.Argument(help="An MQTT filter, such as 'radar/+/report'.")],
    seconds: Annotated[float, typer.Option(min=0.5, metavar="N", help="Listen for at most this long.")] = 200,
    roadway: RoadwayOption = None,
    add: Annotated[bool, typer.Option("--add", help="Add the suggested tables to the configuration.")] = False,
    *,
    where: SiteOptions,
) -> Report:
    """Show what detectors or a flight board send and how it would be read, and suggest a feed's table.

    It stops once it has heard three intervals, or on Ctrl-C. It stores no message, and works while the service runs.

    A feed's message may hold 256 kB and 2,000 rows, and a feed may have 64 lanes.
    """
    from collections.abc import Sequence

    from controller.adapters.mqtt import listening
    from controller.config.feeds import check_filter
    from controller.reports.feeds import listening_report
    from controller.reports.progress import working
    from controller.service.feeds.adding import add_feeds
    from controller.service.feeds.sorting import suggest_feeds
    from controller.service.feeds.suggestion import Arrival

    site = where.open()
    try:
        check_filter(topic)
    except ValueError as error:
        raise InputError(f"{topic!r} {error}.") from None
    with working(f"Listening to {topic}") as announce:

        def is_enough(arrivals: Sequence[Arrival]) -> bool:
            announce(f"Listening to {topic}: {len(arrivals):,} so far")
            suggestions = suggest_feeds(topic, arrivals, site.settings, roadway)
            return any(
                each.times_seen >= ENOUGH_TIMES for each in suggestions if each.is_flights or "speed" in each.table
            )

        arrivals = listening.listen(where.load().mqtt, topic, seconds, is_enough)
    if not arrivals:
        raise InputError(
            f"Nothing came on {topic}. Try a wider filter, such as '#', or more --seconds, "
            "and check that the broker's access list lets this user read it."
        )
    suggestions = suggest_feeds(topic, arrivals, site.settings, roadway)
    report = listening_report(site, arrivals, suggestions)
    if add and suggestions:
        try:
            add_feeds(where.path, site, suggestions)
            report.notices.append(f"Added to {where.path}. The service reads it when it next starts.")
        except InputError as error:
            report.fail(f"nothing was added. {error}")
    return report


@command(commands)
def status(where: SiteOptions) -> Report:
    """Show each feed and lane."""
    from controller.reports.feeds import status_report
    from controller.service.clocks import site_time
    from controller.service.feeds.status import feed_statuses

    site = where.open()
    with site.open_journal() as journal:
        return status_report(feed_statuses(journal, site.settings, site_time(journal)))


@command(commands, "close-lane")
def close_lane(
    lane: Annotated[str, typer.Argument(help="Its name, as `curbwise feeds status` shows it.")],
    roadway: RoadwayOption = None,
    *,
    where: SiteOptions,
) -> Report:
    """Say that a lane is closed, so that its silence is no longer a gap. It works while the service runs.

    That holds from its last count until it counts a vehicle again, and fills the gaps that it left.
    """
    from controller.service.feeds import closing
    from controller.usecases.auditing import operator

    closed = closing.close_lane(where.open(), lane, roadway, operator(), int(time.time()))
    return told({"roadway": closed.roadway, "lane": closed.name}, f"{closed.name} is closed until it counts a vehicle.")
