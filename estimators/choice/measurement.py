"""How likely a person's answer to an indicator is, given their attitudes. A missing answer says nothing.

If an attitude's structural equation has a constant, its first indicator's intercept or first threshold is fixed at 0.
"""

from collections.abc import Mapping

import numpy as np
import scipy

from estimators.choice.design import Design
from estimators.choice.mixture import inner
from estimators.choice.specification import Scale
from estimators.choice.structure import Indicator, Structure
from estimators.errors import FitError
from estimators.support.arrays import Floats, Ints

_ROOT_TWO_PI = np.sqrt(2 * np.pi)
_USUAL_SPREAD = {Scale.ORDERED: 2.3, Scale.ORDERED_PROBIT: 1.35}
"""The standard deviation of the response behind an ordered answer, when the attitude explains about 40% of it."""


class Answers:
    """One indicator's answers from some people, at each node."""

    def __init__(
        self, indicator: Indicator, place: Mapping[str, int], parameters: Floats, given: Floats, attitudes: list[Floats]
    ) -> None:
        self.attitudes, self.parameters = attitudes, parameters
        self.loadings = {latent: place[name] for latent, name in indicator.loadings.items()}
        self.shape = np.array([place[name] for name in indicator.shape])
        self.answered = ~np.isnan(given)
        response = np.sum([parameters[own] * attitudes[latent] for latent, own in self.loadings.items()], axis=0)
        given, shape = np.where(self.answered, given, 0), parameters[self.shape]
        if indicator.scale is Scale.GAUSSIAN:
            log_density = self._gaussian(given, response, *shape)
        else:
            log_density = self._ordered(given.astype(int), response, shape, indicator.scale)
        self.log_density = log_density * self.answered[:, None]

    def _gaussian(self, given: Floats, response: Floats, intercept: float, spread: float) -> Floats:
        residual = ((given - intercept)[:, None] - response) / spread
        square = residual * residual
        self.by_response = residual / spread
        self.by_shape = list(zip((self.by_response, (square - 1) / spread), np.eye(2, dtype=bool), strict=True))
        return np.asarray(-0.5 * square - np.log(spread * _ROOT_TWO_PI))

    def _ordered(self, level: Ints, response: Floats, thresholds: Floats, scale: Scale) -> Floats:
        cuts = np.array([-np.inf, *thresholds, np.inf])
        bounds = np.array([cuts[level], cuts[level + 1]])[:, :, None] - response
        # Both distributions are symmetric, and the difference keeps its digits only in the lower tail.
        side = np.where(bounds[0] + bounds[1] > 0, -1.0, 1.0)
        bounds *= side
        below = scipy.special.expit(bounds) if scale is Scale.ORDERED else scipy.special.ndtr(bounds)
        density = below * (1 - below) if scale is Scale.ORDERED else np.exp(-0.5 * bounds**2) / _ROOT_TWO_PI
        probability = side * (below[1] - below[0]) + 1e-300
        density /= probability
        steps = np.arange(len(thresholds))
        self.by_response = density[0] - density[1]
        self.by_shape = [(-density[0], steps == level[:, None] - 1), (density[1], steps == level[:, None])]
        return np.asarray(np.log(probability))

    def add_scores(self, scores: Floats, by_attitude: list[Floats], posterior: Floats) -> None:
        """Each of `by_shape` is a derivative, with the parameter that it belongs to for each person."""
        posterior = posterior * self.answered[:, None]
        for slope, owner in self.by_shape:
            scores[self.shape] += (inner(slope, posterior)[:, None] * owner).T
        slope = self.by_response * posterior
        for latent, own in self.loadings.items():
            scores[own] = inner(slope, self.attitudes[latent])
            by_attitude[latent] += self.parameters[own] * slope


def starting_values(structure: Structure, design: Design, fixed: Mapping[str, float]) -> dict[str, float]:
    """Each attitude starts as the first principal component of its indicators."""
    values = dict.fromkeys(structure.structural_names, 0.0)
    values |= {one.parameters[-1]: 1.0 for one in structure.attitudes}
    if design.answers is None or not structure.indicators:
        return values
    answers = dict(zip((one.name for one in structure.indicators), design.answers, strict=True))
    for indicator in structure.indicators:
        _require_variety(indicator, answers[indicator.name])
    units = {
        one.name: _USUAL_SPREAD.get(one.scale, float(np.nanstd(answers[one.name]))) for one in structure.indicators
    }
    offsets = dict.fromkeys(answers, 0.0)
    for latent, attitude in enumerate(structure.attitudes):
        own = [one for one in structure.indicators if latent in one.loadings]
        responses = _component(np.array([answers[one.name] for one in own])) * [units[one.name] for one in own]
        anchor = next((i for i, one in enumerate(own) if fixed.get(one.loadings[latent])), None)
        if anchor is None:
            spread = np.copysign(fixed.get(attitude.parameters[-1]) or 1, responses[0])
        else:
            spread = responses[anchor] / fixed[own[anchor].loadings[latent]]
        values[attitude.parameters[-1]] = abs(float(spread))
        loadings = {one.loadings[latent]: float(r / spread) for one, r in zip(own, responses, strict=True)}
        values |= loadings
        pinned = next((one for one in own if one.shape[0] in fixed), None)
        if pinned and attitude.intercept:
            gap = _shape(pinned, answers[pinned.name], units[pinned.name], 0)[0] - fixed[pinned.shape[0]]
            mean = (gap if pinned.scale is Scale.GAUSSIAN else -gap) / loadings[pinned.loadings[latent]]
            values[attitude.intercept] = mean
            for one in own:
                offsets[one.name] += mean * loadings[one.loadings[latent]]
    for one in structure.indicators:
        values |= zip(one.shape, _shape(one, answers[one.name], units[one.name], offsets[one.name]), strict=True)
    return values


def _require_variety(indicator: Indicator, answers: Floats) -> None:
    given = np.unique(answers[~np.isnan(answers)])
    if len(given) < 2:
        raise FitError(f"The indicator {indicator.name} has no two answers that differ, so it measures nothing.")
    if indicator.scale is not Scale.GAUSSIAN and len(given) < len(indicator.levels):
        unused = next(level for place, level in enumerate(indicator.levels) if place not in given)
        raise FitError(
            f"No one answered {unused:g} to {indicator.name}, so its thresholds are not identified. "
            "Merge that level with its neighbour, or treat the answers as gaussian."
        )


def _component(answers: Floats) -> Floats:
    """Each indicator's correlation with the attitude, roughly."""
    standard = np.nan_to_num((answers.T - np.nanmean(answers, axis=1)) / np.nanstd(answers, axis=1))
    values, vectors = np.linalg.eigh(standard.T @ standard / len(standard))
    correlations = 0.85 * np.sqrt(values[-1]) * vectors[:, -1]
    return np.asarray(np.copysign(np.maximum(np.abs(correlations), 0.05), correlations))


def _shape(indicator: Indicator, answers: Floats, unit: float, offset: float) -> list[float]:
    given = answers[~np.isnan(answers)]
    if indicator.scale is Scale.GAUSSIAN:
        return [float(given.mean()) - offset, 0.8 * unit]
    below = np.bincount(given.astype(int)).cumsum()[:-1] / len(given)
    return [float(threshold) for threshold in unit * scipy.special.ndtri(below) + offset]
