"""Huber and Zwerina's problem: three 3-level attributes, 3 alternatives and 9 choice sets."""

from itertools import product

import pandas as pd

from estimators.survey.plan import Plan


def huber_zwerina_plan(strength=0.0, dummy=False, **keys):
    """The part-worths of each attribute are `strength` times (−1, 0, 1)."""
    last = "" if dummy else " - ({0} == 2)"
    utility = {f"{name}{level}": f"({name} == {level}){last.format(name)}" for name in "abc" for level in (0, 1)}
    plan = {
        "situations": 9,
        "attributes": {name: {"levels": [0, 1, 2]} for name in "abc"},
        "alternatives": {name: {"utility": utility} for name in "xyz"},
        "priors": {name: -strength * name.endswith("0") for name in utility},
    }
    return Plan.model_validate(plan | keys)


def huber_zwerina_design():
    rows = [(a, b, a + b) for a, b in product(range(3), repeat=2)]
    return pd.DataFrame(
        {
            f"{alternative}_{name}": [(row[place] + shift) % 3 for row in rows]
            for shift, alternative in enumerate("xyz")
            for place, name in enumerate("abc")
        }
    )
