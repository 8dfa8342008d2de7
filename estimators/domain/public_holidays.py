"""The public holidays of a country, or of one of its regions."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from functools import cache, lru_cache
from importlib.resources import files
from typing import Self
from zoneinfo import ZoneInfo

import holidays

from estimators.support.documents import did_you_mean

NO_COUNTRY = "none"


@dataclass(frozen=True)
class PublicHolidays:
    country: str = NO_COUNTRY
    """Its two letters in ISO 3166."""
    region: str | None = None
    """Without one, a day counts if most regions keep it. Easter Monday is no holiday in Scotland."""

    @classmethod
    def named(cls, country: str | None, region: str | None, zone: ZoneInfo) -> Self:
        """From what people type. With no country, it is the zone's. Raises ValueError."""
        code = _country_code(country) if country else country_of(zone)
        if region and code == NO_COUNTRY:
            raise ValueError(f"the region {region!r} needs a country")
        return cls(code, _region_code(code, region) if region else None)

    def __bool__(self) -> bool:
        return self.country != NO_COUNTRY

    def __str__(self) -> str:
        return f"{self.country}-{self.region}" if self.region else self.country

    @property
    def regions(self) -> tuple[str, ...]:
        return holidays.country_holidays(self.country).subdivisions if self else ()

    def between(self, first: date, last: date) -> dict[date, str]:
        """Each one's name, in order, with both ends included."""
        years = (_of_year(self, year) for year in range(first.year, last.year + 1) if self)
        return {day: name for year in years for day, name in year.items() if first <= day <= last}


NO_HOLIDAYS = PublicHolidays()


@cache
def countries() -> tuple[str, ...]:
    return tuple(sorted(codes[1] for codes in holidays.registry.COUNTRIES.values()))


@cache
def country_of(zone: ZoneInfo) -> str:
    """By the time zone database. A zone such as UTC has none."""
    folder = files("tzdata") / "zoneinfo"
    zones = (line.split("\t") for line in (folder / "zone.tab").read_text("utf-8").splitlines() if line[0] != "#")
    country = {fields[2]: fields[0] for fields in zones}
    links = (line.split() for line in (folder / "tzdata.zi").read_text("utf-8").splitlines() if line[0] == "L")
    present_name = {old: new for _, new, old in links if "/" in old}  # CET is a link to Brussels, but not Belgian
    code = country.get(zone.key) or country.get(present_name.get(zone.key, ""), NO_COUNTRY)
    return code if code in countries() else NO_COUNTRY


@lru_cache(maxsize=4096)
def _of_year(place: PublicHolidays, year: int) -> dict[date, str]:
    regions = [place.region] if place.region else [*place.regions, None]
    calendars = [holidays.country_holidays(place.country, region, year, language="en_US") for region in regions]
    names = {day: name for calendar in calendars for day, name in calendar.items()}  # the nation's name wins
    kept_by = Counter(day for calendar in calendars[: len(place.regions) or 1] for day in calendar)
    national = calendars[-1]
    return {day: names[day] for day in sorted(names) if day in national or kept_by[day] > len(place.regions) / 2}


def _country_code(typed: str) -> str:
    known = {name.upper(): codes[1] for codes in holidays.registry.COUNTRIES.values() for name in codes}
    known |= {"UK": "GB", NO_COUNTRY.upper(): NO_COUNTRY}
    if code := known.get(typed.replace(" ", "").upper()):
        return code
    raise ValueError(f"{typed!r} is not a country whose holidays are known. Use two letters such as 'US', or 'none'")


def _region_code(country: str, typed: str) -> str:
    calendar = holidays.country_holidays(country)
    known = {code: code for code in calendar.subdivisions} | calendar.subdivisions_aliases
    for name, code in known.items():
        if typed.strip().casefold() in (name.casefold(), f"{country}-{name}".casefold()):
            return code
    if not known:
        raise ValueError(f"{country} has the same holidays everywhere, so leave out the region")
    hint = did_you_mean(typed, known) or f" Use one of {', '.join(calendar.subdivisions)}"
    raise ValueError(f"{typed!r} is not a region of {country}.{hint}")
