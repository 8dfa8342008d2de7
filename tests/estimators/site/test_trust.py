import pytest

from estimators.domain.vocabulary import DAY
from estimators.site.trust import JamWarning, Score, Stance, earned_trust


def score(warnings, since=0):
    return Score(since=since, days=14, warnings=tuple(warnings), flow_error=0.1, speed_error=0.02)


@pytest.mark.parametrize(
    ("levels", "stance", "least_chance"),
    [
        ([(60, 46), (50, 42), (30, 27)], Stance.PLANS, 0.35),
        ([(200, 60), (50, 38), (10, 9)], Stance.WARNS, 0.6),
        ([(200, 60), (90, 30), (20, 18)], Stance.WARNS, 0.8),
        ([(200, 50), (90, 30), (20, 5)], Stance.REACTS, 0.35),
        ([(200, 50), (8, 8), (4, 4)], Stance.REACTS, 0.35),
        # One false episode proves nothing, nor does a rate that is a little low on a few.
        ([(3, 0), (2, 0), (1, 0)], Stance.PLANS, 0.35),
        ([(20, 8), (10, 4), (1, 0)], Stance.PLANS, 0.35),
    ],
)
def test_trust_follows_the_record(levels, stance, least_chance):
    """Each level has its warnings and how many came true, those of the higher levels included."""
    warnings = []
    for chance, (count, hits), (surer, surer_hits) in zip((0.4, 0.7, 0.9), levels, [*levels[1:], (0, 0)], strict=True):
        warnings += [JamWarning(0, chance, n < hits - surer_hits) for n in range(count - surer)]
    trust = earned_trust(score(warnings))
    assert (trust.stance, trust.least_chance) == (stance, least_chance)


def test_a_fit_takes_over_the_earlier_record_without_counting_a_day_twice():
    def daily(first_day, came_true):
        return score(
            [JamWarning(day * DAY, 0.7, came_true) for day in range(first_day, first_day + 14)] * 4, first_day * DAY
        )

    bad_fortnight = daily(40, 0.25)
    assert earned_trust(bad_fortnight).stance is Stance.REACTS
    whole = bad_fortnight.after(daily(33, 0.9).after(daily(19, 0.9), 0), 0)
    assert (whole.tally(0).warnings, earned_trust(whole).days, earned_trust(whole).stance) == (140, 35, Stance.PLANS)
    assert bad_fortnight.after(daily(33, 0.9), not_before=40 * DAY) == bad_fortnight
    assert whole.earlier_errors == daily(33, 0.9).errors
