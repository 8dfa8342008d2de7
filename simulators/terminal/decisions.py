"""The decision graph: at a decision point, a party goes to the facility of highest utility until none is worth it.

Utility is the party's urge × the facility's appeal × its own taste, less a cost for the detour. Its urge is its
members' mean chance of the need, less a uniform draw. A facility is ruled out unless half its mean stay fits before
boarding, or if the detour would take the party past the distance that it will walk.
"""

import numpy as np

from estimators.domain.vocabulary import MINUTE
from estimators.support.arrays import Floats, Ints
from simulators.terminal.layout import Facility, Need, Point
from simulators.terminal.walkers import Activity, Walkers

TASTE = (0.5, 1.5)
"""A party's own liking for a facility, as a factor on its appeal. Without it a second café would stand empty."""
WORTHWHILE_STAY = 0.5
"""Nobody goes in with less time than this share of the mean stay."""
STAY_SHAPE = 3
"""The shape of the gamma distribution of stays."""


def visit_facilities(
    walkers: Walkers, point: Point, heading: Ints, due: Floats, metres_beyond: Floats, rng: np.random.Generator
) -> None:
    """Each party must be at its `heading` when it is `due`, and has `metres_beyond` to walk from there."""
    behaviour, parties, metres = walkers.terminal.behaviour, walkers.parties, walkers.metres
    offered = [facility for facility in walkers.terminal.facilities if point in facility.offered]
    if not offered:
        return
    needs = [list(Need).index(facility.need) for facility in offered]
    places = [walkers.places[facility.place] for facility in offered]
    appeal = np.array([[facility.appeal] for facility in offered])
    worthwhile_seconds = np.array([[facility.minutes] for facility in offered]) * MINUTE * WORTHWHILE_STAY
    to_facilities, hurry = metres[places], behaviour.hurry[point]

    tempted = np.zeros(len(parties), bool)
    for need in set(needs):
        tempted |= walkers.urges[:, need] * (appeal[np.equal(needs, need)].max() * TASTE[1]) > hurry
    who = np.flatnonzero(tempted & (walkers.time < due))
    liking = appeal * rng.uniform(*TASTE, size=(len(who), len(offered))).T.copy()
    for row, facility in enumerate(offered):
        liking[row, walkers.have_visited(facility.name)[who]] = 0
    # Each array below has a row for each facility and a column for each party that is still deciding.
    while len(who):
        here, onward = walkers.place[who], heading[who]
        direct = metres[here, onward]
        by_way_of = to_facilities.take(here, axis=1) + to_facilities.take(onward, axis=1)
        detour = by_way_of - direct
        spare_seconds = due[who] - walkers.time[who] - by_way_of / parties.metres_per_second[who]
        spare_metres = parties.will_walk_metres[who] - walkers.walked_metres[who] - direct - metres_beyond[who]
        # What lies on the way costs no walking, so it is open even to a party whose gate is past its limit.
        possible = (spare_seconds >= worthwhile_seconds) & (detour <= np.maximum(spare_metres, 1e-6))
        draw = liking * walkers.urges.take(who, axis=0).T[needs]
        utility = np.where(possible & (draw > 0), draw - detour * (behaviour.detour_cost_per_100_metres / 100), -1)

        going = np.flatnonzero(utility.max(axis=0) > hurry)
        best = utility.take(going, axis=1).argmax(axis=0)
        for row in np.flatnonzero(np.bincount(best)).tolist():
            columns = going[best == row]
            _visit(walkers, offered[row], who[columns], spare_seconds[row, columns], rng)
            liking[row, columns] = 0
        who, liking = who[going], liking.take(going, axis=1)


def _visit(walkers: Walkers, facility: Facility, who: Ints, spare_seconds: Floats, rng: np.random.Generator) -> None:
    minutes = np.minimum(rng.gamma(STAY_SHAPE, facility.minutes / STAY_SHAPE, len(who)), facility.longest_minutes)
    walkers.walk(who, walkers.places[facility.place])
    walkers.stop(Activity.VISIT, facility.name, who, seconds=np.minimum(minutes * MINUTE, spare_seconds))
    wants_more = facility.need is Need.SHOPS and rng.random(len(who)) < walkers.terminal.behaviour.browsing
    walkers.urges[who, list(Need).index(facility.need)] *= wants_more
