"""The audit log: all that happened at a site, with the service's sign-ins, as one list with the newest first."""

import heapq
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

from controller.console.audit_sources import OF_ONE_KIND, Entry, Kind, Rank, account_entries, action_entries
from controller.storage.accounts.database import Accounts
from controller.storage.accounts.users import folded
from controller.storage.site import Site
from estimators.domain.local_time import iso
from estimators.domain.vocabulary import EARLIEST, LATEST, Instant

CURSOR_PATTERN = r"^\d{1,12}\.\d\.\d{1,15}$"
COLUMNS = ("time", "kind", "who", "what", "why", "via", "local_time")
EXPORT_PAGE = 5000
NOT_ACTS = (Kind.SIGN_IN, Kind.ACCOUNT, Kind.GAP)


@dataclass(frozen=True)
class Filter:
    kind: Kind = Kind.ALL
    who: str = ""
    """A whole name."""
    text: str = ""
    start: Instant = EARLIEST
    end: Instant = LATEST

    def takes_kind(self, kind: str) -> bool:
        return self.kind in (Kind.ALL, Kind.CHANGES, kind)

    def takes(self, entry: Entry) -> bool:
        who, text = self._folded
        return (
            self.takes_kind(entry.kind)
            and not (entry.repeats and self.kind is Kind.CHANGES)
            and (not who or folded(entry.who) == who)
            and (not text or text in folded(f"{entry.what}\n{entry.why}\n{entry.via}"))
        )

    @cached_property
    def _folded(self) -> tuple[str, str]:
        return folded(self.who), folded(self.text)


def page(site: Site, accounts: Accounts, wanted: Filter, limit: int, before: str | None = None) -> list[Entry]:
    """`before` is an entry's cursor, so that new entries never shift the pages."""
    cursor = tuple(map(int, before.split("."))) if before else (LATEST, 0, 0)
    end = min(wanted.end, cursor[0] + 1)
    with site.open_journal() as journal:
        sources = [account_entries(accounts, end), action_entries(journal, end)]
        sources += [source(journal, end) for kind, source in OF_ONE_KIND if wanted.takes_kind(kind)]
        entries = takewhile(lambda entry: entry.time >= wanted.start, heapq.merge(*sources, reverse=True))
        return list(islice((e for e in entries if e.time < end and e[:3] < cursor and wanted.takes(e)), limit))


def every_page(site: Site, accounts: Accounts, wanted: Filter) -> Iterator[list[Entry]]:
    """Holds neither a journal nor the whole log while a slow download goes on."""
    before = None
    while entries := page(site, accounts, wanted, EXPORT_PAGE, before):
        yield entries
        before = entries[-1].cursor


def acts(site: Site, accounts: Accounts, period: Filter, limit: int) -> list[Entry]:
    """The newest of what people did to the site, and of its alarms that they acknowledged."""
    with site.open_journal() as journal:
        every = heapq.merge(account_entries(accounts, period.end), action_entries(journal, period.end), reverse=True)
        entries = takewhile(lambda entry: entry.time >= period.start, every)
        return list(islice((e for e in entries if e.kind not in NOT_ACTS and not _is_elsewhere(e, site)), limit))


def acknowledgement(title: str, site_name: str | None) -> str:
    """An alarm of the whole service has no site."""
    return f"Acknowledged “{title}”" + (f" at {site_name}" if site_name else "")


def _is_elsewhere(entry: Entry, site: Site) -> bool:
    """Whether it acknowledges another site's alarm. Only the entry's text names the site."""
    named = entry.rank is Rank.ACCOUNT and re.fullmatch(r"Acknowledged “.*” at ([^”]+)", entry.what)
    return bool(named and named[1] != site.name)


def as_row(entry: Entry, zone: ZoneInfo) -> tuple[str, ...]:
    """A spreadsheet reads a time with an offset as text, so the local time is there as well."""
    time = iso(entry.time, zone)
    return time, entry.kind, entry.who, entry.what, entry.why, entry.via, time[:19].replace("T", " ")
