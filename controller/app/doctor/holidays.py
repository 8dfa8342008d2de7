"""Says whose public holidays a site's forecast allows for."""

from datetime import datetime, timedelta

from controller.app.doctor.check import Check
from controller.storage.site import Site
from estimators.domain.public_holidays import NO_COUNTRY, country_of


def check_holidays(site: Site) -> Check:
    holidays, subject, by_zone = site.settings.holidays, f"{site.name} holidays", country_of(site.zone)
    if not holidays and site.settings.country:
        return Check("ok", subject, "They are turned off.")
    if not holidays:
        finding = f"{site.zone.key} names no country, so the forecast knows no public holidays."
        return Check("warning", subject, finding, 'Set country, such as "US", or "none".')
    if by_zone not in (holidays.country, NO_COUNTRY):
        finding = f"They are those of {holidays}, but {site.zone.key} is in {by_zone}."
        return Check("warning", subject, finding, "Check country and timezone.")
    today = datetime.now(site.zone).date()
    finding = f"They are those of {holidays}."
    if coming := holidays.between(today, today + timedelta(days=366)):
        finding += f" The next is {coming[min(coming)]}, on {min(coming)}."
    remedy = "Set region to add your own state's or province's." if holidays.regions and not holidays.region else ""
    return Check("ok", subject, finding, remedy)
