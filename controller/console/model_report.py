"""What a site's model holds, and when it was fitted."""

from controller.explanations.fit import NO_FORECAST, curve_note, left_out
from controller.explanations.trust import trust_sentences
from controller.reports.lasting_changes import add_changes
from controller.reports.model_figures import response_by_hour, speed_flow
from controller.reports.report import Report
from controller.storage.fit_scope import load_scope
from controller.storage.journal import history, readings
from controller.storage.site import Site
from controller.usecases.lasting_changes import change_records
from controller.usecases.models import each_curve, site_trust
from estimators.detectors.congestion import Basis
from estimators.detectors.faults import sound_history
from estimators.domain.local_time import date_and_time
from estimators.domain.vocabulary import DAY, DIVERSIONS, ROADWAYS
from estimators.site.model import SiteModel
from estimators.support.words import counted

PLOTTED_DAYS = 60

_BASES = {
    Basis.LEARNED: "learned from its jams",
    Basis.NEVER_JAMMED: "assumed, as it has never jammed",
    Basis.CONFIGURED: "from the configuration",
}


def model_report(site: Site, model: SiteModel | None) -> Report:
    report = Report("Model")
    if model:
        fitted, start, end = (
            date_and_time(time, site.zone) for time in (model.fitted_at, model.history_start, model.history_end)
        )
        report.subtitle = f"Fitted {fitted}, on readings from {start} to {end}."
        report.lines(*left_out(load_scope(site).left_out, site.zone))
        report.cautions([] if model.dynamics else [NO_FORECAST])
    else:
        advice = "The service fits one on its first night with readings, or run `curbwise fit` on imported history."
        report.text(f"No model has been fitted yet. {advice}", "caution")
    for sentence in trust_sentences(site_trust(site, model), model, site.settings):
        report.text(sentence)
    _add_roadways(report, site, model)
    if model:
        _add_response(report, model)
    add_changes(report, change_records(site, model), site.zone)
    return report


def _add_roadways(report: Report, site: Site, model: SiteModel | None) -> None:
    with site.open_journal() as journal:
        period = readings.period(journal)
        recent = period and history.load(journal, max(period[0], period[1] - PLOTTED_DAYS * DAY), period[1])
    unit = site.settings.speed_unit
    for roadway, curve in zip(ROADWAYS, each_curve(site, model), strict=True):
        if curve or model:
            report.heading(roadway.label)
        if model and (note := curve_note(roadway, curve, site.settings)):
            report.text(note, "caution")
        if curve is None:
            continue
        report.tiles(
            ("Critical speed", f"{curve.critical_speed:.1f} {unit}", _BASES[curve.basis]),
            ("Free-flow speed", f"{curve.free_flow_speed:.1f} {unit}", "with the road clear"),
            ("Capacity", f"{curve.capacity:,.0f}", "vehicles per 15 minutes"),
        )
        if recent:
            caption = f"Readings of up to the last {PLOTTED_DAYS} days. Those below the dashed line are congested."
            report.figure(speed_flow(sound_history(recent), roadway, curve), caption)


def _add_response(report: Report, model: SiteModel) -> None:
    report.heading("How many drivers obey")
    tiles = []
    for message, response in zip(DIVERSIONS, model.response.messages, strict=True):
        rate = response.rate
        evidence = (
            f"from {counted(response.hours_lit, 'hour', ',.0f')} lit"
            if response.hours_lit
            else "assumed, not yet measured"
        )
        tiles.append((message.label, f"{rate.mean:.1%}", f"{rate.low:.1%} to {rate.high:.1%}; {evidence}"))
    report.tiles(*tiles)
    report.cautions(filter(None, (each.caveat(m) for m, each in zip(DIVERSIONS, model.response.messages, strict=True))))
    report.figure(response_by_hour(model.response), "The share who obey at each hour, with its 90% interval.")
