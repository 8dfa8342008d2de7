"""`curbwise replay`."""

import typer

from controller.cli.command import command
from controller.cli.options import HtmlOption, PeriodOptions, SiteOptions
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
def replay(html: HtmlOption = None, *, period: PeriodOptions, site: SiteOptions) -> Report:
    """Show what `auto` would have decided over stored history, and what that was worth.

    It never looks ahead, changes nothing and drives no sign.

    The twelve hours before --from are run first and not counted. Of a period longer than 18 weeks, the what-if
    simulates 18 that are evenly spread. Its 90% intervals cover the uncertain response and the differences between
    days, but not errors of the model. Its "warning" is how long the sign was lit before a jam would have begun, and is
    negative if the sign was late.
    """
    from controller.reports.progress import counting
    from controller.reports.replay import replay_summary
    from controller.usecases.replay import replay_site, usable_cores

    here = site.open()
    return replay_summary(here, replay_site(here, *period.in_zone(here.zone), counting, usable_cores()))
