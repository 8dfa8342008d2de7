"""The rule for a site that has no forecast yet: divert once a roadway is congested and the other has room."""

import math
from dataclasses import dataclass

from controller.core.policy import Proposal, Situation
from estimators.vocabulary import INTERVAL, ROADWAYS, Message


@dataclass(frozen=True)
class ReactiveRule:
    recovered_ratio: float = 1.1
    """A lit sign stays lit until its roadway is this far clear of congestion."""
    room_ratio: float = 1.08
    """A new message needs the receiving roadway to be this far clear."""
    lookback: int = INTERVAL

    def propose(self, situation: Situation) -> Proposal:
        for roadway in ROADWAYS:
            ratio, other_ratio = situation.ratios[roadway.column], situation.ratios[roadway.other.column]
            already_lit = situation.wanted is roadway.relief
            if ratio < (self.recovered_ratio if already_lit else 1):
                state = f"{roadway.label} is {'congested' if ratio < 1 else 'still recovering'}"
                state += f" (critical ratio {ratio:.2f})"
                if other_ratio >= (1 if already_lit else self.room_ratio):
                    return Proposal(roadway.relief, f"{state} and {roadway.other.label} has room ({other_ratio:.2f}).")
                lack = "shows no traffic" if math.isnan(other_ratio) else f"has no room ({other_ratio:.2f})"
                return Proposal(Message.NONE, f"{state}, but {roadway.other.label} {lack}.")
        return Proposal(Message.NONE, "Neither roadway is congested.")
