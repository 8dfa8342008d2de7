"""Survey problems with known answers."""

from itertools import product

import pandas as pd

from estimators.survey.plan import Plan

PLANTED = {
    "one_transfer": 10.9,
    "two_transfers": 16.7,
    "crowding_one_transfer": 2.9,
    "crowding_two_transfers": 6.8,
    "stairs": 2,
}
"""The penalties, in minutes, that the priors of the `transfers` example imply."""


def huber_zwerina_plan(strength=0.0, dummy=False, **keys):
    """Three 3-level attributes, 3 alternatives and 9 sets. The part-worths are `strength` times (−1, 0, 1)."""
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
