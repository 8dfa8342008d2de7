"""Deciding every minute against every 15, and against speed thresholds that also act every minute.

    python -m tests.benchmarks.one_minute [--engine own|sumo] [--quick]

It takes the options of `control`. One model, fitted on 15-minute history, serves both steps. Every policy meets the
same drivers in a world that reports each minute. Only the step differs from the default settings.
"""

import numpy as np

from controller.usecases.models import site_rules
from tests.benchmarks.control import Bench, compare, parse_options, report


def main():
    options = parse_options(__doc__)
    bench, seeds = Bench(options, step_minutes=1), range(1, options.seeds + 1)
    history = bench.history()
    scores = {name: np.array([bench.rival_score(name, seed) for seed in seeds]) for name in ("dark", "threshold")}
    rule = bench.tuned_threshold()
    scores["tuned threshold"] = np.array([bench.rule_score(rule, seed, options.days) for seed in seeds])
    if options.rivals_only:
        return
    model = bench.fitted_model(history)
    sites = {"curbwise at 15": bench.site(), "curbwise": bench.site(step_minutes=1)}
    for name, site in sites.items():
        rules = site_rules(site, model)
        scores[name] = np.array([bench.curbwise_score(rules, seed) for seed in seeds])
    print(
        f"Simulated: {options.scenario} on the {options.engine} engine; {options.seeds} paired seeds of "
        f"{options.days} day(s). Intervals are 90%, over seeds.\n"
    )
    saved = report(scores)
    compare(saved, {name: saved[name] for name in ("curbwise at 15", "tuned threshold", "threshold")})


if __name__ == "__main__":
    main()
