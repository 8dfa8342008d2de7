from datetime import date
from zoneinfo import ZoneInfo

import pytest

from estimators.domain.public_holidays import PublicHolidays

UTC = ZoneInfo("UTC")


@pytest.mark.parametrize(
    ("zone", "country"),
    [("America/Chicago", "US"), ("US/Eastern", "US"), ("Europe/Amsterdam", "NL"), ("UTC", "none"), ("CET", "none")],
)
def test_the_country_is_the_time_zones(zone, country):
    assert PublicHolidays.named(None, None, ZoneInfo(zone)).country == country


def test_a_region_has_its_own_days_and_the_country_has_those_that_most_keep():
    def days(region):
        return set(PublicHolidays.named("uk", region, UTC).between(date(2019, 4, 1), date(2019, 8, 31)))

    easter_monday, early_august, late_august = date(2019, 4, 22), date(2019, 8, 5), date(2019, 8, 26)
    assert days(None) - days("Scotland") == {easter_monday, late_august}
    assert days("Scotland") - days(None) == {early_august}


@pytest.mark.parametrize(
    ("country", "region", "why"),
    [("Atlantis", None, "not a country"), ("US", "Texsa", "Texas"), (None, "TX", "needs a country")],
)
def test_an_unknown_place_is_refused(country, region, why):
    with pytest.raises(ValueError, match=why):
        PublicHolidays.named(country, region, UTC)
