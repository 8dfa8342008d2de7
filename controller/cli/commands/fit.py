"""`curbwise fit`."""

import os
import time
from typing import Annotated

import typer

from controller.cli.common import ConfigOption, FromOption, JsonOption, SiteOption, ToOption, open_site, period


def fit(
    start: FromOption = None,
    end: ToOption = None,
    background: Annotated[bool, typer.Option("--background", help="Yield the processor to other work.")] = False,
    site: SiteOption = None,
    config: ConfigOption = None,
    as_json: JsonOption = False,
) -> None:
    """Learn the site's model from what is stored.

    A running service takes it up at once. A fit that fails leaves the last model in place.
    """
    if background and hasattr(os, "nice"):
        os.nice(15)
    from controller.cli.fit_summary import fit_document, print_fit
    from controller.cli.output import print_json, working
    from controller.fitting import fit_site
    from controller.journal.history import load
    from controller.periods import recorded_part

    here = open_site(config, site)
    with working("Reading the journal") as announce:
        with here.open_journal() as journal:
            history = load(journal, *recorded_part(journal, *period(start, end, here.zone)))
        model = fit_site(here, history, int(time.time()), announce)
    model.save(here.model_path)
    if as_json:
        print_json(fit_document(here, model))
    else:
        print_fit(here, model)


def register(app: typer.Typer) -> None:
    app.command()(fit)
