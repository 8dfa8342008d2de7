import pandas as pd
import pytest

from estimators.access.synthesis import synthesize
from estimators.errors import InputError

SURVEY = pd.DataFrame(
    {
        "segment": ["resident", "Resident", "visitor", "visitor", "visitor"],
        "zone": ["north", "south", "north", "south", "east"],
        "minutes": [10, 20, 10, 20, 30],
        "party_size": [1, 2, 3, 4, 5],
        "days": [11, 12, 13, 14, 15],
        "w": [1, 3, 2, 2, 0],
    }
)


def test_new_combinations_appear_but_only_within_a_segment():
    sample = synthesize(SURVEY, 4000, [["party_size", "days"]], ["segment"], "w")
    kinds = set(zip(sample.segment.str.lower(), sample.zone, sample.party_size, strict=True))
    sizes = {"resident": (1, 2), "visitor": (3, 4)}
    assert kinds == {(who, zone, size) for who in sizes for zone in ("north", "south") for size in sizes[who]}
    assert (sample.days == sample.party_size + 10).all()
    assert (sample.minutes == sample.zone.map({"north": 10, "south": 20})).all()


def test_the_weighted_margins_are_kept_and_the_weight_is_spent():
    sample = synthesize(SURVEY, 800, [["party_size"]], ["segment"], "w", seed=3)
    assert sample.party_size.value_counts().to_dict() == {1: 100, 2: 300, 3: 200, 4: 200}
    assert sample.zone.value_counts().to_dict() == {"north": 300, "south": 500}
    assert (sample.w == 1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((10, [["dais"]]), "Did you mean 'days'"), ((10, [["days"]], ["days"]), "twice"), ((10**9, [["days"]]), "from 1")],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        synthesize(SURVEY, *arguments)
