"""Messages on real roads, on days that the fit has not seen. No sign acted there, so every coming jam came.

Each site is fitted on the first half of its history and decides the second. A roadway is slow while it is under
its critical speed. A lit interval is borne out if the roadway was just slow, or is within the next 90 minutes. A jam
is half an hour or more of slowness, and it is warned of if the sign was lit by its start. A file with one roadway is
paired with itself half a day later.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from controller.core.policies.reactive import ReactiveRule
from controller.usecases.autopilot import Autopilot
from controller.usecases.fitting import fit_site
from controller.usecases.models import site_rules, site_trust
from estimators.detectors.congestion import critical_ratios
from estimators.domain.vocabulary import DAY, DIVERSIONS, INTERVAL
from estimators.site.trust import WARNING_HORIZON
from tests.benchmarks.detectors import real_histories
from tests.support.home import Home
from tests.support.public_data import DATA

AHEAD = WARNING_HORIZON // INTERVAL


def paired(history):
    if np.isfinite(history.flow[:, 0]).any():
        return history
    flow, speed = (
        np.column_stack([np.roll(values[:, 1], DAY // INTERVAL // 2), values[:, 1]])
        for values in (history.flow, history.speed)
    )
    return replace(history, flow=flow, speed=speed)


def judge(rules, history, first):
    autopilot = Autopilot(rules)
    messages = [autopilot.decide(history, start).message for start in history.times[first:].tolist()]
    lit = np.array([[message is diversion for diversion in DIVERSIONS] for message in messages])
    slow = np.pad(critical_ratios(history, rules.curves)[first - 1 :] < 1, ((0, AHEAD), (0, 0)))
    near = sliding_window_view(slow, AHEAD + 1, axis=0)[: len(lit)]
    jam_starts = ~near[..., 0] & near[..., 1] & near[..., 2]
    borne_out = f"{near.any(axis=-1)[lit].mean():.0%}" if lit.any() else "-"
    return (
        f"{lit.sum() * INTERVAL / 3600:6.1f} hours lit, {borne_out:>4} borne out, "
        f"{lit[jam_starts].sum()} of {jam_starts.sum()} jams warned of"
    )


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    for name, history in real_histories(DATA).items():
        if "Lane=" in name:
            continue
        history, first = paired(history), len(history.times) // 2
        cut = int(history.times[first])
        with tempfile.TemporaryDirectory() as folder:
            site = Home(Path(folder)).configure(timezone=history.zone.key).site()
            model = fit_site(site, history.between(history.start, cut), cut, lambda _: None)
            rules = site_rules(site, model)
            contenders = {
                "reacting": replace(rules, policy=ReactiveRule()),
                "always planning": site_rules(site, model.model_copy(update={"scores": None, "history_start": 0})),
                "curbwise": rules,
            }
            stances = " and ".join(trust.stance for trust in site_trust(site, model))
        print(f"{name}: {(history.end - cut) / DAY:.0f} days, on which it {stances}")
        for contender, its_rules in contenders.items():
            print(f"  {contender:16}{judge(its_rules, history, first)}", flush=True)


if __name__ == "__main__":
    main()
