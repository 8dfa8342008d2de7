"""`curbwise held`."""

from typing import Annotated

import typer

from controller.cli.command import command
from controller.cli.options import ConfigOptions, SiteOptions
from controller.reports.report import Report, told

commands = typer.Typer(
    name="held", help="Deal with messages that wait for a renamed site or a copied data folder.", no_args_is_help=True
)

_HAS_ITS_OWN = "This data folder has its own queue already."

NameArgument = Annotated[str, typer.Argument(help="The site's former name.")]


@command(commands, "list")
def list_held(config: ConfigOptions) -> Report:
    """Show how many are held under each name.

    The messages of a feed that was removed are held under the name _other, and can only be discarded.
    """
    from controller.usecases.held_messages import held_counts

    counts = held_counts(config.load().data_folder)
    return told(counts, *([f"{name}: {count:,}" for name, count in counts.items()] or ["No messages are held."]))


@command(commands)
def move(name: NameArgument, where: SiteOptions) -> Report:
    """Give them to a site, which stores them when the service starts. Stop the service first."""
    from controller.usecases.held_messages import move_held

    site = where.open()
    count = move_held(site.folder.parent, name, site.name)
    return told({"moved": count}, f"{site.name} will store {count:,} messages when the service starts.")


@command(commands)
def discard(name: NameArgument, config: ConfigOptions) -> Report:
    """Delete them. Stop the service first."""
    from controller.usecases.held_messages import discard_held

    count = discard_held(config.load().data_folder, name)
    return told({"discarded": count}, f"Deleted {count:,} messages.")


@command(commands, "take-queue")
def take(config: ConfigOptions) -> Report:
    """Give this data folder the broker's queue, because it replaces its original. Stop the service first."""
    from controller.adapters.mqtt.handover import take_queue

    taken = take_queue(config.load())
    return told({"taken": taken}, "The service will take the queue when it starts." if taken else _HAS_ITS_OWN)


@command(commands, "leave-queue")
def leave(config: ConfigOptions) -> Report:
    """Leave the broker's queue to the folder of which this is a copy. Stop the service first."""
    from controller.adapters.mqtt.handover import leave_queue

    left = leave_queue(config.load())
    return told({"left": left}, "The original keeps its queue, and this copy has its own." if left else _HAS_ITS_OWN)
