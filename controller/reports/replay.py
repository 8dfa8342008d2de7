"""The replay report."""

import numpy as np

from controller import replay as replaying
from controller.reports.figure import ROADWAY_COLOURS, figure, line, local_times
from controller.reports.report import Report
from controller.site import Site
from estimators.vocabulary import DIVERSIONS, ROADWAYS, Instant


def replay_report(site: Site, start: Instant, end: Instant) -> Report:
    rules = site.rules(site.load_model())
    with site.open_journal() as journal:
        history, first = replaying.load_period(journal, rules, start, end)
    decisions = list(replaying.replay(history, rules, first))
    report = Report(f"Replay of {site.name}")
    report.tiles(*((m.label, f"{sum(d.message is m for d in decisions) / 4:g}", "hours lit") for m in DIVERSIONS))
    times = local_times(np.array([d.time for d in decisions]), site.zone)
    ratios = np.array([d.ratios for d in decisions], float)
    lines = [line(r.label, times, ratios[:, r.column], ROADWAY_COLOURS[r.column]) for r in ROADWAYS]
    report.figure(figure(lines, y="Critical ratio"), "Under 1 is congested.")
    return report
