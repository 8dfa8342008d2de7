"""`curbwise study`."""

from pathlib import Path

import typer

from controller.cli.common import (
    ConfigOption,
    FromOption,
    HtmlOption,
    JsonOption,
    SiteOption,
    ToOption,
    open_site,
    period,
)
from estimators.errors import InputError
from estimators.vocabulary import ROADWAYS


def study(
    start: FromOption = None,
    end: ToOption = None,
    html: HtmlOption = None,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure what the sign did, by the published study and by curbwise's model.

    Tests both with a placebo, finds the jams that got no message, and writes a report to study-SITE.html
    unless --html names another file. The site's model is not changed.
    """
    from controller.cli.output import print_json, print_table, say, working
    from controller.core.reactive import ReactiveRule
    from controller.journal.history import load_all
    from estimators.congestion import fit_curves
    from estimators.detectors import sound_history
    from estimators.local_time import date_and_time
    from estimators.response.posterior import prior_response
    from estimators.site_model import SiteModel

    here = open_site(config, site)
    first, last = period(start, end, here.zone)
    path = html or Path(f"study-{here.name}.html")
    with working("Reading the journal") as announce:
        with here.open_journal() as journal:
            stored = load_all(journal)
        history = stored.between(first, last)
        if not history.days_recorded:
            span = " to ".join(date_and_time(moment, here.zone) for moment in (stored.start, stored.end))
            raise InputError(f"This period has no interval with readings from both roadways. Readings run from {span}.")
        # All stored history sets the critical speeds, so that two periods are judged alike.
        model = SiteModel(
            fitted_at=stored.end,
            history_start=stored.start,
            history_end=stored.end,
            speed_unit=stored.speed_unit,
            curves=fit_curves(sound_history(stored)),
            response=prior_response(stored),
        )
        if not (curves := here.curves(model)):
            short = next(road for road, curve in zip(ROADWAYS, here.each_curve(model), strict=True) if not curve)
            raise InputError(f"{short.label} has too few readings to find its critical speed. Import more.")
        # Only now, so that a mistake is reported without waiting for PyMC.
        from controller.reports import study as reporting
        from controller.reports.study_document import study_document
        from estimators.response.study import run_study

        found = run_study(history, curves, ReactiveRule().room_ratio, announce)
    reporting.study_report(here.name, found).write(path)
    if as_json:
        print_json(study_document(found) | {"report": str(path)})
        return
    if rows := reporting.estimate_rows(found):
        print_table("Vehicles diverted per 15 minutes lit (with 90% intervals)", reporting.ESTIMATE_HEADER, rows, 2)
    say()
    for sentence in (*reporting.verdicts(found), *reporting.missed_sentences(found), f"Wrote {path}."):
        say(sentence)


def register(app: typer.Typer) -> None:
    app.command()(study)
