"""Every check in turn. One that fails does not hide those after it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from controller.app.doctor import broker, feeds, flights, holidays, notifications, servers, signs, step, storage
from controller.app.doctor.check import Check
from controller.config.loading import Config, load_config
from controller.reports.report import Report
from controller.storage.site import all_sites
from controller.usecases.progress import Announce
from estimators.errors import InputError
from estimators.support.text_files import read_toml


def doctor_report(config_path: Path, announce: Announce, send_test: bool = False) -> Report:
    checks = []
    for check in examine(config_path, send_test):
        announce(f"Checked: {check.subject}")
        checks.append(check)
    return checks_report(checks)


def checks_report(checks: Sequence[Check]) -> Report:
    report = Report()
    for check in checks:
        report.check(check.verdict, check.subject, check.finding)
        if check.remedy:
            report.lines(f"{'':8}{check.remedy}")
    failed = sum(check.verdict == "failed" for check in checks)
    report.text(f"{failed} of {len(checks)} checks failed." if failed else "No check failed.")
    report.document, report.failed = {"ok": not failed, "checks": [check._asdict() for check in checks]}, failed > 0
    return report


def examine(config_path: Path, send_test: bool) -> Iterator[Check]:
    try:
        config = load_config(config_path)
    except InputError as error:
        yield Check("failed", "configuration", str(error))
        return
    yield from _configuration(config, config_path)
    yield from storage.check_folder(config.data_folder)
    yield servers.check_console(config)
    yield broker.check_broker(config)
    yield from broker.check_queue(config)
    if config.influx:
        yield servers.check_influx(config.influx)
    yield from notifications.check_notifications(config, send_test)
    sites = all_sites(config)
    for site in sites:
        yield from storage.check_site(site)
        yield from feeds.check_feeds(site, config)
        yield from flights.check_flights(site)
        yield from step.check_step(site)
        yield holidays.check_holidays(site)
    yield from signs.check_signs(sites)


def _configuration(config: Config, path: Path) -> Iterator[Check]:
    yield Check("ok", "configuration", f"{path} is valid.")
    if _holds_secret(read_toml(path)) and path.stat().st_mode & 0o004:
        remedy = "Run `chmod o-r` on it, or move the secret to the environment."
        yield Check("warning", "configuration", f"{path} holds a secret, and every user can read it.", remedy)
    for name, site in config.sites.items():
        yield from (Check("warning", f"{name} wording", note) for note in site.wording_advice())


def _holds_secret(value: object, key: str = "") -> bool:
    if isinstance(value, dict):
        return any(_holds_secret(inner, name) for name, inner in value.items())
    if isinstance(value, list):
        return any(_holds_secret(inner, key) for inner in value)
    return key.lower().endswith(("password", "community", "urls"))
