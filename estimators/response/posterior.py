"""The fitted response, as the model file holds it."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import AwareDatetime

from estimators.domain.history import History
from estimators.domain.vocabulary import HOUR, INTERVAL, ROADWAYS, Message, Roadway
from estimators.response.prior import (
    EVEN_MIX,
    HOURLY_VARIATION,
    HOURS,
    PRIOR_SPREADS,
    PUBLISHED_RATES,
    VARIATION_SHAPE,
    hourly_patterns,
)
from estimators.support.arrays import Bools, Floats
from estimators.support.documents import Frozen
from estimators.support.estimate import Estimate
from estimators.support.words import counted

NOTICEABLE_RATE = 0.01
LEAST_RATE = 0.0001
"""Once obedience has changed. No share lit could make a rate of 0 give the diversions of the time before."""
KEPT_DRAWS = 200


class Convergence(Frozen):
    """The worst figures over a model's parameters."""

    r_hat: float
    effective_draws: int
    divergences: int

    @classmethod
    def of_independent(cls, draws: Floats) -> Self:
        """Draws made directly have no chain that could fail to mix or diverge."""
        return cls(r_hat=1, effective_draws=len(draws), divergences=0)

    def __str__(self) -> str:
        return f"R-hat {self.r_hat:.3f}, {self.effective_draws:,} effective draws, {self.divergences} divergences"


class Change(Frozen):
    """A step in obedience."""

    at: AwareDatetime
    """When the message was first shown after it, in local time."""
    rate_before: Estimate


class MessageResponse(Frozen):
    rate: Estimate
    """The share of the sending roadway's drivers who obey today."""
    vehicles: Estimate
    """Diverted per 15 minutes lit, over the history."""
    hours_lit: float
    """The hours of sign history that could be used. With none, this is the prior."""
    hours_shown: float = 0
    """All the hours for which it was shown, usable or not."""
    rate_draws: tuple[tuple[float, ...], ...]
    """Draws of the rate in each local hour of the day."""
    convergence: Convergence | None = None
    """None for the prior."""
    changes: tuple[Change, ...] = ()
    """Oldest first."""

    @property
    def is_prior(self) -> bool:
        return self.hours_lit == 0

    def document(self, message: Message) -> dict[str, Any]:
        """As the commands' JSON gives it."""
        return self.model_dump(mode="json", exclude={"rate_draws"}) | {
            "basis": "prior" if self.is_prior else "fitted",
            "note": self.caveat(message),
            "rate_by_hour": [Estimate.of(draws).model_dump() for draws in np.transpose(self.rate_draws)],
        }

    def is_ignored(self, message: Message) -> bool:
        """Whether drivers were found not to obey. Merely not knowing is no such finding."""
        chance = float((np.mean(self.rate_draws, axis=1) > NOTICEABLE_RATE).mean())
        surely_small = self.rate.high < 0.6 * PUBLISHED_RATES[message.sending.column]
        return not self.is_prior and chance < (0.9 if surely_small else 0.5)

    def caveat(self, message: Message) -> str | None:
        """What a reader must know before trusting these figures."""
        return " ".join(filter(None, (self._latest_change(message), self._weakness(message)))) or None

    def _latest_change(self, message: Message) -> str | None:
        if not self.changes:
            return None
        change = self.changes[-1]
        return (
            f"Obedience to {message.label} changed around {change.at:%Y-%m-%d}: it "
            f"{'rose' if self.rate.mean > change.rate_before.mean else 'fell'} from {change.rate_before.mean:.1%} to "
            f"{self.rate.mean:.1%} of drivers. Only the time since then counts towards that rate."
        )

    def _weakness(self, message: Message) -> str | None:
        if self.is_prior:
            cause = "has no sign history"
            if self.hours_shown:
                cause = f"was shown for {counted(self.hours_shown, 'hour')}, but nothing has been learned from that"
            return (
                f"{message.label} {cause}, so its response is the prior: Seattle-Tacoma's published rate "
                "with a wide margin, not a measurement of this site."
            )
        if self.is_ignored(message):
            return (
                f"This history does not show that any driver obeys {message.label} now. Automation shows it only in a "
                "jam that has already formed, and plans with it again once a fit finds that drivers obey."
            )
        if self.rate.high - self.rate.low > 1.6 * PRIOR_SPREADS[message.sending.column]:  # half the prior's width
            return (
                f"{message.label}'s response still leans on the prior. The sign was seldom lit, or always at the "
                "same times, which leaves little to compare."
            )
        if self.rate.low == 0:
            return f"This history does not rule out that nobody obeys {message.label}."
        return None

    @classmethod
    def of(
        cls,
        hourly: Floats,
        mix: Floats,
        vehicles: Floats,
        hours_shown: float,
        hours_lit: float = 0,
        changes: tuple[Change, ...] = (),
    ) -> Self:
        """From independent draws of the hourly rates and the vehicles, and each hour's share of those who saw the sign.

        The model lets a rate fall below zero, so that noise around no response averages out. Such a draw
        means that nobody obeys.
        """
        kept = hourly[:: len(hourly) // KEPT_DRAWS][:KEPT_DRAWS]
        return cls(
            rate=Estimate.of(np.clip(hourly @ mix, 0, 1)),
            vehicles=Estimate.of(np.maximum(vehicles, 0)),
            hours_lit=hours_lit,
            hours_shown=hours_shown,
            convergence=Convergence.of_independent(hourly) if hours_lit else None,
            changes=changes,
            rate_draws=np.clip(kept, 0, 1).round(4).tolist(),
        )


class Response(Frozen):
    messages: tuple[MessageResponse, MessageResponse]
    """By sending roadway."""

    @cached_property
    def rate_draws(self) -> Floats:
        """By draw, local hour and sending roadway."""
        least = [LEAST_RATE if message.changes else 0 for message in self.messages]
        return np.asarray(np.maximum(np.stack([message.rate_draws for message in self.messages], axis=-1), least))

    def at_todays_rates(self, history: History) -> History:
        """The same history, with its shares lit scaled so that today's rates give the diversions of the time."""
        lit, rates = history.lit.copy(), self.rate_draws.mean(axis=0)[history.hour_of_day]
        for r, message in enumerate(self.messages):
            for change in reversed(message.changes):
                before = history.times < change.at.timestamp()
                shown, today = history.lit[before, r], rates[before, r]
                pattern = np.maximum(today, NOTICEABLE_RATE)  # smaller rates differ by hour only by chance
                if shown.any():
                    then = change.rate_before.mean * pattern / np.average(pattern, weights=shown)
                    lit[before, r] = shown * then / today
        return replace(history, lit=lit)


def prior_message(history: History, sending: Roadway) -> MessageResponse:
    """The response with no evidence. Its vehicles are for a busy interval, since that is when a sign is lit."""
    r, rng, draws = sending.column, np.random.default_rng(0), 20 * KEPT_DRAWS
    overall = rng.normal(PUBLISHED_RATES[r], PRIOR_SPREADS[r], (draws, 1))
    variation = rng.gamma(VARIATION_SHAPE, HOURLY_VARIATION / VARIATION_SHAPE, (draws, 1))
    deviations = variation * rng.normal(size=(draws, HOURS)) @ hourly_patterns(EVEN_MIX).T
    busy = float(np.nanquantile(np.append(history.flow[:, r], 0), 0.95))
    return MessageResponse.of(overall * (1 + deviations), EVEN_MIX, overall[:, 0] * busy, hours_of(history.lit[:, r]))


def prior_response(history: History) -> Response:
    departures, arrivals = (prior_message(history, roadway) for roadway in ROADWAYS)
    return Response(messages=(departures, arrivals))


def hours_of(shares: Floats | Bools) -> float:
    """The length of these shares of 15-minute intervals."""
    return round(float(shares.sum()) * (INTERVAL / HOUR), 2)
