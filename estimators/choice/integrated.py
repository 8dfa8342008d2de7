"""The likelihood of models in which something about each person is unobserved, with its exact gradient.

A person's likelihood is the mean, over nodes, of the probability of all their choices and answers. Their score is
the mean of the nodes' scores, each weighted by its share of that likelihood: the posterior.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from estimators.choice.design import Design, scale_factors
from estimators.choice.logit import blocks
from estimators.choice.measurement import Answers
from estimators.choice.mixture import Mixture, inner
from estimators.choice.optimiser import Evaluation
from estimators.choice.structure import Structure
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints

UNAVAILABLE = -200.0
"""The utility of what is not available: as good as −inf, but safe in a matrix product."""
MAX_UTILITY = 300.0
MAX_UTILITIES_A_PERSON = 2**25
RUN = 16
"""Probabilities multiplied together before a logarithm is taken, which costs more than all else but `exp`."""


@dataclass
class Group:
    """People who made the same number of choices. A slot is one alternative in one of those choices."""

    people: Ints
    weight: Floats
    attributes: Floats
    """By person, slot and term: the difference from what was chosen."""
    available: Bools
    """By alternative, person and choice, with a last axis for the nodes."""
    path: list[Bools]
    scaled: Bools
    """By sample scale, person and slot."""
    causes: list[Floats]
    answers: Floats
    centre: Floats
    root: Floats
    """Where each person's attitudes probably lie, as a mean and a Cholesky factor."""


class Integrated:
    def __init__(self, structure: Structure, design: Design, draws: int) -> None:
        self.structure, self.people = structure, design.people
        self.mixture = Mixture(structure)
        self.adaptive = bool(structure.indicators)
        self.nodes = self.mixture.nodes(design.people, draws, self.adaptive)
        self.groups = [self._group(design, people, rows) for people, rows in self._panels(design)]

    def _panels(self, design: Design) -> Iterator[tuple[Ints, Ints]]:
        person = np.arange(len(design)) if design.person is None else design.person
        order, counts = np.argsort(person, kind="stable"), np.bincount(person)
        starts = counts.cumsum() - counts
        if counts.max() * len(design.available) * len(self.nodes) > MAX_UTILITIES_A_PERSON:
            raise InputError(
                f"One person has {counts.max():,} choices, too many for {len(self.nodes):,} draws. "
                "Does `panel` name the column that identifies a person?"
            )
        for choices in np.unique(counts):
            people = np.flatnonzero(counts == choices)
            width = max(
                choices * (len(design.available) - 1), len(self.mixture.varying) + 1, len(self.structure.indicators)
            )
            for part in blocks(len(people), width * len(self.nodes) // 2):
                yield people[part], order[starts[people[part], None] + np.arange(choices)]

    def _group(self, design: Design, people: Ints, rows: Ints) -> Group:
        assert design.chosen is not None
        structure, flat, first = self.structure, rows.ravel(), rows[:, 0]
        each, chosen, count = np.arange(rows.size), design.chosen[flat], len(design.available)
        dense = design.dense(len(structure.terms), flat).transpose(0, 2, 1)
        attributes, available = dense - dense[chosen, each], design.available[:, flat]
        attributes[~available] = 0
        if not structure.tree.nests:  # the chosen alternative's utility is now 0, and needs no slot
            others = (chosen + np.arange(1, count)[:, None]) % count
            attributes, available = attributes[others, each], available[others, each]
        attitudes = len(structure.attitudes)
        return Group(
            people,
            design.weight[first],
            attributes.reshape(len(available), *rows.shape, -1).swapaxes(0, 1).reshape(len(people), -1, dense.shape[2]),
            available.reshape(-1, *rows.shape, 1),
            structure.tree.spread((chosen == np.arange(count)[:, None]).reshape(-1, *rows.shape, 1)),
            np.tile(design.scaled[:, rows], len(available)),
            [causes[:, first] for causes in design.causes],
            np.empty((0, 0)) if design.answers is None or not self.adaptive else design.answers[:, first],
            np.zeros((len(people), attitudes, 1)),
            np.tile(np.eye(attitudes), (len(people), 1, 1)),
        )

    @np.errstate(all="ignore")
    def __call__(self, parameters: Floats) -> Evaluation:
        value, scores = 0.0, np.zeros((len(parameters), self.people))
        if (parameters[len(self.structure.terms) : self.structure.sample_places.stop] <= 0).any():
            return Evaluation(-np.inf, scores)
        for group in self.groups:
            log_joint, _, score = self._at_nodes(group, parameters)
            log_likelihood, posterior = _integrate(log_joint)
            value += float(group.weight @ log_likelihood)
            scores[:, group.people] = score(posterior) * group.weight
        return Evaluation(value, scores)

    @np.errstate(all="ignore")
    def adapt(self, parameters: Floats) -> None:
        """Moves each person's nodes to where their answers put their attitudes, so that few nodes are enough."""
        for group in self.groups if self.adaptive else ():
            for _ in range(3):
                log_joint, normal, _ = self._at_nodes(group, parameters)
                posterior, own = _integrate(log_joint)[1][:, None], normal[:, : len(group.causes)]
                if not np.isfinite(posterior).all():
                    break
                group.centre = (own * posterior).sum(axis=2, keepdims=True)
                spread = ((own - group.centre) * posterior) @ (own - group.centre).mT
                # Some of the old spread is kept, or a posterior narrower than the nodes' spacing would collapse.
                group.root = np.linalg.cholesky(spread + 0.1 * group.root @ group.root.mT)

    def _nodes(self, group: Group) -> tuple[Floats, Floats]:
        normal, log_weights = self.nodes.of(group.people)
        if not self.adaptive:
            return normal, log_weights
        standard = normal[:, : len(group.causes)]
        moved = group.centre + group.root @ standard
        log_ratio = (standard**2 - moved**2).sum(axis=1) / 2 + np.log(np.linalg.det(group.root))[:, None]
        standard[:] = moved
        return normal, log_weights + log_ratio

    def _at_nodes(self, group: Group, parameters: Floats) -> tuple[Floats, Floats, Callable[[Floats], Floats]]:
        """The weighted log probability at each node, the nodes, and what turns a posterior into scores."""
        structure, mixture, terms = self.structure, self.mixture, len(self.structure.terms)
        normal, log_weights = self._nodes(group)
        attitudes = mixture.attitudes(parameters, group.causes, normal)
        coefficients = mixture.coefficients(parameters, attitudes, normal)
        offered = group.available.swapaxes(0, 1).reshape(len(normal), -1)
        attributes, sample_scales = group.attributes, parameters[structure.sample_places]
        if len(sample_scales):
            attributes = attributes * scale_factors(sample_scales, group.scaled)[:, :, None]
        steady = np.where(offered, attributes @ (parameters[:terms] * mixture.steady), UNAVAILABLE)
        varying = attributes[:, :, mixture.varying]
        loadings = np.concatenate([varying, steady[:, :, None]], axis=2)
        utilities = (loadings @ coefficients).reshape(len(normal), len(group.available), -1, len(self.nodes))
        if structure.tree.nests:
            log_joint, by_utility, by_scale = self._nested(group, utilities, parameters[structure.scales])
        else:
            (log_joint, by_utility), by_scale = _multinomial(utilities), []
        by_utility = by_utility.reshape(len(normal), -1, len(self.nodes))
        answers = [
            Answers(indicator, mixture.place, parameters, given, attitudes)
            for indicator, given in zip(structure.indicators, group.answers, strict=True)
        ]

        def score(posterior: Floats) -> Floats:
            scores = np.zeros((len(parameters), len(normal)))
            scores[:terms] = (attributes.mT @ (by_utility @ posterior[:, :, None]))[:, :, 0].T
            for place, slope in enumerate(by_scale, start=terms):
                scores[place] = inner(slope.sum(axis=1), posterior)
            if len(sample_scales):
                by_log = inner(loadings, by_utility @ (coefficients * posterior[:, None]).mT)
                scores[structure.sample_places] = (group.scaled * by_log).sum(axis=2) / sample_scales[:, None]
            by_coefficient = (varying.mT @ by_utility) * posterior[:, None]
            mixture.score_tastes(scores, by_coefficient, coefficients, normal)
            by_attitude = mixture.score_attitudes(scores, parameters, by_coefficient, attitudes)
            for one in answers:
                one.add_scores(scores, by_attitude, posterior)
            mixture.score_causes(scores, by_attitude, group.causes, normal)
            return scores

        return sum((one.log_density for one in answers), log_joint + log_weights), normal, score

    def _nested(self, group: Group, utilities: Floats, scales: Floats) -> tuple[Floats, Floats, list[Floats]]:
        tree = self.structure.tree
        ascent = tree.ascend(utilities.swapaxes(0, 1), group.available, scales)
        log_probability, by_value, by_scale = tree.descend(ascent, group.path, scales)
        return log_probability.sum(axis=1), np.stack(by_value[: tree.alternatives], axis=1), by_scale


def _multinomial(utilities: Floats) -> tuple[Floats, Floats]:
    """The log probability of all of a person's choices, and its derivatives, which overwrite the utilities."""
    odds = np.exp(np.minimum(utilities, MAX_UTILITY, out=utilities), out=utilities)
    total = odds[:, 0] + 1
    for rival in range(1, odds.shape[1]):
        total += odds[:, rival]
    logs = [np.log(total[:, start : start + RUN].prod(axis=1)) for start in range(0, total.shape[1], RUN)]
    odds *= np.divide(-1, total, out=total)[:, None]
    return -np.sum(logs, axis=0), odds


def _integrate(log_joint: Floats) -> tuple[Floats, Floats]:
    best = log_joint.max(axis=1)
    joint = np.exp(log_joint - best[:, None])
    total = joint.sum(axis=1)
    return best + np.log(total), joint / total[:, None]
