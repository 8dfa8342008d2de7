"""How good a design is, and how many people must answer it."""

import numpy as np

from estimators.choice.design import Design as ChoiceDesign
from estimators.choice.estimation import likelihood_of
from estimators.errors import InputError
from estimators.support.arrays import Floats
from estimators.support.documents import Frozen
from estimators.survey.answers import assumed_model, choice_data, simulate_answers
from estimators.survey.blocks import level_indicators
from estimators.survey.design import Design, imbalance
from estimators.survey.efficiency import (
    check_identified,
    information,
    log_d_errors,
    prior_draws,
    respondents_needed,
    s_estimates,
    shares,
)
from estimators.survey.situations import breaches, dominated, regressors

SIMULATED_RESPONDENTS = 6000
SIMULATION_DRAWS = 200
BAYESIAN_DRAWS = 1024


class ParameterPrecision(Frozen):
    prior: float
    std_error: float
    """If the whole design were answered once."""
    s_estimate: float | None
    """None where the prior is zero."""
    counted: bool
    """Whether it enters the design's D-error and S-estimate."""


class Precision(Frozen):
    d_error: float
    s_estimate: float | None
    respondents: int | None
    parameters: dict[str, ParameterPrecision]


class Evaluation(Precision):
    """Under a multinomial logit, apart from `mixed`."""

    situations: int
    blocks: int
    bayesian_d_error: float | None
    """The mean D-error over uncertain priors."""
    utility_balance: float
    """1 where all alternatives are equally likely, and 0 where every choice is certain."""
    level_imbalance: int
    """Cells that would have to change for every level to be used evenly."""
    block_imbalance: int
    """The most that two blocks differ in how often they show one level."""
    dominated: tuple[int, ...]
    broken_rules: dict[str, tuple[int, ...]]
    """The situations that break each."""
    mixed: Precision | None


def evaluate(design: Design, mixed: bool = False) -> Evaluation:
    """`mixed` adds the precision under the plan's random coefficients and error components, by simulation."""
    plan, terms = design.plan, regressors(design.plan, design.levels)
    check_identified(plan, terms, "This design cannot estimate")
    bayesian = None
    if plan.uncertain:
        batches = np.split(prior_draws(plan, BAYESIAN_DRAWS), BAYESIAN_DRAWS // 32)
        errors = [log_d_errors(information(terms, draws).sum(axis=0), plan.of_interest) for draws in batches]
        if not np.max(errors) < 200:
            raise InputError("The priors are so wide that some of their values make every choice certain. Narrow them.")
        bayesian = float(np.exp(errors).mean())
    indicators = level_indicators(plan, design.levels)
    by_block = [indicators[design.blocks == block].sum(axis=0) for block in np.unique(design.blocks)]
    priors = plan.means_by_name
    return Evaluation(
        **dict(_precision(design, priors, information(terms, plan.means[None]).sum(axis=(0, 1)))),
        situations=len(terms),
        blocks=len(by_block),
        bayesian_d_error=bayesian,
        utility_balance=float((shares(terms, plan.means[None]) * len(plan.alternatives)).prod(axis=-1).mean()),
        level_imbalance=imbalance(plan, design.levels),
        block_imbalance=int(np.ptp(by_block, axis=0).max()),
        dominated=design.situations[dominated(plan, terms)].tolist(),
        broken_rules={
            rule: design.situations[failed].tolist()
            for rule, failed in breaches(plan, design.levels).items()
            if failed.any()
        },
        mixed=_precision(design, priors | plan.spreads, _panel_information(design)) if mixed else None,
    )


def _precision(design: Design, priors: dict[str, float], total: Floats) -> Precision:
    counted = np.append(design.plan.of_interest, np.ones(len(priors) - len(design.plan.priors), bool))
    covariance = np.linalg.inv(total).astype(float)
    sizes = s_estimates(covariance, np.array(list(priors.values())))
    largest = float(np.nanmax(sizes[counted], initial=0)) or None
    return Precision(
        d_error=float(np.exp(log_d_errors(total, counted))),
        s_estimate=largest,
        respondents=respondents_needed(largest, len(np.unique(design.blocks))) if largest else None,
        parameters={
            name: ParameterPrecision(
                prior=prior, std_error=variance**0.5, s_estimate=None if np.isnan(size) else size, counted=counts
            )
            for (name, prior), variance, size, counts in zip(
                priors.items(), np.diag(covariance), sizes, counted.tolist(), strict=True
            )
        },
    )


def _panel_information(design: Design) -> Floats:
    """A panel's information has no closed form. It is the variance of the score, here over simulated respondents."""
    plan, blocks = design.plan, len(np.unique(design.blocks))
    if not plan.spreads:
        raise InputError("A mixed logit needs [random] or [error_components] in the plan.")
    model, rounds = assumed_model(plan, SIMULATION_DRAWS), -(-SIMULATED_RESPONDENTS // blocks)
    structure, frame = model.structure, choice_data(design, simulate_answers(design, rounds * blocks))
    likelihood = likelihood_of(structure, ChoiceDesign.observed(structure, model.specification, frame))
    order = [structure.names.index(name) for name in (*plan.priors, *plan.spreads)]
    scores = likelihood(structure.vector(model.values)).scores[order]
    total: Floats = scores @ scores.T / rounds
    return total
