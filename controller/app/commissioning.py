"""Finds out what a site's signs support, and whether they take its wording. Nothing is ever activated."""

import asyncio
from functools import partial
from typing import Any

from controller.adapters.signs import mib
from controller.adapters.signs.message_table import get_optional
from controller.adapters.signs.mib import Column
from controller.adapters.signs.ntcip import Sign, SignState
from controller.adapters.signs.snmp import Link, Refusal
from controller.app.doctor.check import Check
from controller.app.doctor.examination import checks_report
from controller.app.doctor.signs import check_sign
from controller.config.signs import SignSettings
from controller.config.wording import SignWording
from controller.reports.report import Report
from controller.storage.site import Site
from estimators.domain.vocabulary import DIVERSIONS
from estimators.errors import InputError
from estimators.support.documents import did_you_mean


def commission(site: Site, name: str | None, write: bool) -> Report:
    signs = site.settings.signs
    if not signs:
        raise InputError(f"{site.name} has no signs. Add a [sites.{site.name}.signs.NAME] table.")
    if name is not None and name not in signs:
        raise InputError(f"{site.name} has no sign {name!r}, only {', '.join(signs)}.{did_you_mean(name, signs)}")
    supports: dict[str, dict[str, Any]] = {}

    async def inspect(each: str, link: Link, sign: Sign, state: SignState) -> list[Check]:
        found = supports[each] = await _supports(link, signs[each])
        checks = [Check("ok", f"{each} supports", _in_words(found, signs[each]))]
        if write:
            for label, multi in _texts(sign.wording, found["blank_memory"]).items():
                checks.append(await _try_message(f"{each} {label}", sign, state, multi))
        return checks

    async def inspect_all() -> list[list[Check]]:
        chosen = [name] if name else list(signs)
        return await asyncio.gather(*(check_sign(site, each, partial(inspect, each)) for each in chosen))

    report = checks_report([check for checks in asyncio.run(inspect_all()) for check in checks])
    report.document["supports"] = {each: supports[each] for each in signs if each in supports}
    if supports and not write:
        report.text("Nothing was written. With --write, each sign stores and checks its messages, and shows none.")
    return report


async def _supports(link: Link, settings: SignSettings) -> dict[str, Any]:
    """None for a figure that the sign does not give."""
    memory, row = mib.MEMORIES[settings.memory], settings.first_row or 1
    figures = {
        "width_pixels": mib.WIDTH_PIXELS,
        "height_pixels": mib.HEIGHT_PIXELS,
        "pages": mib.MAX_PAGES,
        "rows": mib.MAX_ROWS[settings.memory],
    }
    features = {
        "blank_memory": Column.STATUS.at(mib.BLANK_MEMORY, 1),
        "beacon": Column.BEACON.at(memory, row),
        "pixel_service": Column.PIXEL_SERVICE.at(memory, row),
    }
    answers = {key: await get_optional(link, oid) for key, oid in (figures | features).items()}
    return {key: bool(answer) if key in features else answer and int(answer[0]) for key, answer in answers.items()}


def _in_words(found: dict[str, Any], settings: SignSettings) -> str:
    def figure(key: str) -> str:
        return "unknown" if found[key] is None else str(found[key])

    def has(key: str) -> str:
        return "yes" if found[key] else "no"

    return (
        f"Pixels: {figure('width_pixels')} by {figure('height_pixels')}. Pages: {figure('pages')}. "
        f"Rows of {settings.memory} memory: {figure('rows')}. Blank memory: {has('blank_memory')}. "
        f"Beacon: {has('beacon')}. Pixel service: {has('pixel_service')}."
    )


def _texts(wording: SignWording, has_blank_memory: bool) -> dict[str, str]:
    """By name. A closure's come last, since they are the first to give up their rows."""
    texts = {message.label: wording.usual.multi(message) for message in DIVERSIONS}
    texts |= {} if has_blank_memory else {"empty message": ""}
    closed = {f"{message.sending.label} closed": wording.closed.multi(message) for message in DIVERSIONS}
    return texts | {label: multi for label, multi in closed.items() if multi not in texts.values()}


async def _try_message(subject: str, sign: Sign, state: SignState, multi: str) -> Check:
    if not state.central:
        return Check("failed", subject, "It was not written, since the sign is not under central control.")
    try:
        stored = await sign.store(multi, state)
    except Refusal as refusal:
        remedy = "Shorten the wording, free a row, or use a community that may write."
        return Check("failed", subject, f"The sign did not take it: {refusal}.", remedy)
    return Check("ok", subject, f"It is valid in row {stored.row}, and the checksums agree.")
