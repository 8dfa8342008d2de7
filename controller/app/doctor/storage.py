"""Checks of the data folder, and of each site's journal, detectors and model."""

import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from controller.app.doctor.check import Check
from controller.app.watchdog import disk_shortage
from controller.explanations.trust import trust_sentences
from controller.service.clocks import site_time
from controller.storage.database import damage
from controller.storage.journal import history, readings, set_aside
from controller.storage.journal.database import Journal
from controller.storage.site import Site
from controller.usecases.models import load_model, site_curves, site_trust
from controller.usecases.scoring import with_live_score
from estimators.detectors.congestion import Curves
from estimators.detectors.faults import Fault, find_faults
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DAY, INTERVAL, LATEST, ROADWAYS, WEEK
from estimators.errors import InputError

FAULTY_SHARE = 0.05
_RESTORE = "Stop the service, and run `curbwise restore FILE --replace{}`."


def check_folder(folder: Path) -> Iterator[Check]:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        remedy = "Run as the service's user, or change data_folder."
        yield Check("failed", "data folder", f"{nearest} is not a folder that this user can write to.", remedy)
    elif shortage := disk_shortage(nearest):
        yield Check("warning", "data folder", shortage, "Make room: on a full disk the signs go dark.")
    else:
        yield Check("ok", "data folder", f"{folder} can be written, and has room.")
    for database in sorted(folder.glob("*.sqlite")):
        if found := damage(database):
            yield Check("failed", "data folder", f"{database} cannot be read: {found}.", _RESTORE.format(""))


def check_site(site: Site) -> Iterator[Check]:
    model_check, curves = _check_model(site)
    subject = f"{site.name} data"
    if not site.journal_path.exists():
        yield _no_readings(site)
    elif found := damage(site.journal_path):
        remedy = _RESTORE.format(f" --site {site.name}")
        yield Check("failed", subject, f"{site.journal_path} cannot be read: {found}.", remedy)
    else:
        try:
            with site.open_journal() as journal:
                yield from _check_readings(site, journal, curves)
        except (InputError, sqlite3.Error) as error:
            yield Check("failed", subject, str(error))
    yield model_check


def _no_readings(site: Site) -> Check:
    remedy = f"Publish some on curbwise/{site.name}/readings/ROADWAY, or run `curbwise import readings FILE`."
    return Check("warning", f"{site.name} data", "No readings are stored.", remedy)


def _check_readings(site: Site, journal: Journal, curves: Curves | None) -> Iterator[Check]:
    subject, now = f"{site.name} data", site_time(journal)
    if refused := list(set_aside.between(journal, now - DAY, LATEST)):
        finding = f"Set aside in the last day: {len(refused)}. The latest: {refused[-1].cause}."
        yield Check("warning", subject, finding, "`curbwise export set-aside` lists them.")
    if not (period := readings.period(journal)):
        yield _no_readings(site)
        return
    start, end = period
    span = f"Readings run from {date_and_time(start, site.zone)} to {date_and_time(end, site.zone)}"
    if abs(now - end) > 2 * INTERVAL:
        remedy = "If the service is running, check that the detectors publish, and their clocks."
        yield Check("warning", subject, f"{span}, which is not up to now.", remedy)
    else:
        yield Check("ok", subject, f"{span}.")
    # The gap between imported history and the first live reading is no detector's fault.
    first = min(reading.time for reading in readings.between(journal, end - WEEK, end))
    faults = find_faults(history.load(journal, first, end), curves)
    for roadway in ROADWAYS:
        counts = np.bincount(faults[:, roadway.column], minlength=len(Fault))
        if (share := counts[1:].sum() / len(faults)) > FAULTY_SHARE:
            worst = Fault(int(counts[1:].argmax()) + 1)
            finding = f"{share:.0%} of its last week is unusable. Most often it {worst.phrase}."
            yield Check("warning", f"{site.name} {roadway.label} detector", finding, "Have it serviced.")


def _check_model(site: Site) -> tuple[Check, Curves | None]:
    subject, fit = f"{site.name} model", f"Run `curbwise fit --site {site.name}`"
    try:
        model = load_model(site)
    except InputError as error:
        return Check("failed", subject, str(error), f"{fit}."), site_curves(site, None)
    curves = site_curves(site, model)
    if curves is None:
        finding = "The critical speeds are not known, so automation keeps the sign dark."
        keys = "free_flow_speed, critical_speed and capacity"
        return Check("warning", subject, finding, f"{fit} on readings from both roadways, or give each {keys}."), None
    if model is None:
        finding = " ".join(["None is fitted.", *trust_sentences(site_trust(site, None), None, site.settings)])
        return Check("warning", subject, finding, f"{fit} once there is a day of readings."), curves
    fitted = f"It was fitted on {date_and_time(model.fitted_at, site.zone)}"
    trust = trust_sentences(site_trust(site, with_live_score(site, model, int(time.time()))), model, site.settings)
    if time.time() - model.fitted_at > WEEK:
        return Check(
            "warning", subject, " ".join([f"{fitted}, over a week ago.", *trust]), f"{fit}, and see why it fails."
        ), curves
    return Check("ok", subject, " ".join([f"{fitted}.", *trust])), curves
