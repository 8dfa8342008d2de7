"""What a batch of choice situations means under a plan: its utilities' terms, and the rules that it breaks."""

import numpy as np

from estimators.choice.expressions import Values
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints
from estimators.survey.efficiency import shares
from estimators.survey.plan import Plan

DOMINATED = "no dominated alternatives"


def column_values(plan: Plan, levels: Ints) -> dict[str, Floats]:
    values = plan.level_values[np.arange(levels.shape[1])[:, None], levels.T]
    return dict(zip(plan.columns, values, strict=True))


def regressors(plan: Plan, levels: Ints) -> Floats:
    """What multiplies each parameter, by situation, alternative and parameter."""
    blank = np.zeros((len(levels), len(plan.alternatives), len(plan.priors)))
    return revise(plan, blank, column_values(plan, levels))


def revise(plan: Plan, terms: Floats, values: dict[str, Floats], changed: frozenset[str] | None = None) -> Floats:
    """Fills in the terms in place: all of them, or those that use a column that changed."""
    for alternative, parameter, expression in plan.terms:
        if changed is None or not changed.isdisjoint(expression.names):
            terms[:, alternative, parameter] = expression(Values(values))
    if not np.isfinite(terms).all():
        _, alternative, parameter = np.argwhere(~np.isfinite(terms))[0]
        raise InputError(
            f"The term of {list(plan.priors)[parameter]} in {list(plan.alternatives)[alternative]} has no finite value "
            "at some of its levels."
        )
    return terms


def breaches(plan: Plan, levels: Ints) -> dict[str, Bools]:
    """For each of the plan's rules, the situations that break it."""
    return breaches_of(plan, regressors(plan, levels), column_values(plan, levels))


def breaches_of(plan: Plan, terms: Floats, values: dict[str, Floats]) -> dict[str, Bools]:
    broken = {text: np.broadcast_to(~(np.abs(rule(Values(values))) > 0), len(terms)) for text, rule in plan.rules}
    if not plan.allow_dominated:
        broken[DOMINATED] = dominated(plan, terms)
    if plan.max_probability < 1:
        likeliest = shares(terms, plan.means[None]).max(axis=(1, 2))
        broken[f"max_probability = {plan.max_probability:g}"] = likeliest > plan.max_probability
    return broken


def dominated(plan: Plan, terms: Floats) -> Bools:
    """The situations in which one alternative is, by the priors, at least as good as another in every respect.

    Where a prior is zero, nobody knows which level is better, so a difference there is a real choice.
    """
    differences = (terms[:, :, None] - terms[:, None]).reshape(-1, terms.shape[-1])
    better = (differences * plan.means) @ plan.attribute_groups > 0
    same = np.abs(differences) @ plan.attribute_groups == 0
    beats = (better | same).all(axis=-1).reshape(len(terms), -1)
    found: Bools = beats.sum(axis=1) > len(plan.alternatives)  # each is as good as itself
    return found
