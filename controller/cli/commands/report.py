"""`curbwise report`."""

import typer

from controller.cli.command import command
from controller.cli.options import HtmlOption, PeriodOptions, SiteOptions
from controller.reports.report import Report

commands = typer.Typer()


@command(commands)
def report(html: HtmlOption = None, *, period: PeriodOptions, site: SiteOptions) -> Report:
    """Account for a period: the sign's use, the delay saved, and how far to trust that figure.

    \b
    The JSON has:
    summary, trusted, doubts   The first paragraph, its yes or no, and why not.
    saved_hours, saved_money   Against a dark sign: a mean, and a 90% low and high.
    estimated                  False with no model or readings; no saving is claimed.
    delay_without_sign_hours   The queueing that there was to save.
    hours_lit                  By message. hours_unconfirmed were only published.
    jams                       By roadway, and how many had the sign lit.
    proposals                  What became of them, and what lapses and waits cost.
    availability               Shares of time running, working, with sound readings,
                               and with the wanted message displayed.
    lasting_changes            Scheduled changes, predicted and real.
    alarms                     By kind: how often, how long and how many were seen.
    """
    from controller.reports.progress import counting
    from controller.reports.service import service_report

    here = site.open()
    return service_report(here, *period.in_zone(here.zone), counting)
