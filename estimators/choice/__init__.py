"""Discrete choice models on data frames. docs/choice.md is the manual.

A specification is a `Specification`, or a dictionary laid out like the file. Bad input raises `InputError`, and a fit
that cannot be trusted raises `FitError`, both from `estimators.errors`.

    fit(specification, frame)                   a ChoiceModel, which is immutable
    ChoiceModel.stated(specification, values)   one from given coefficients
    join_zones(specification, frame, zones)     the frame with its zones' columns
    evaluate(expression, frame)                 an expression's value in each row
    likelihood_ratio_test(first, second)        statistic, degrees_of_freedom and p_value
    transfer(specification, base, local)        forward and backward indices, pooled.failures, verdict, models and model
    update(model, frame)                        local constants and a scale
    refit_choices(model, frame)                 local utilities under borrowed structural equations
    transfer_index(transferred, local, constants)   from three log-likelihoods

A model's results are `values`, `parameters`, `table()`, `covariance`, `statistics`, `cautions`, `ratio(formula)` and
`ratios()`. It is applied with `probabilities`, `shares`, `segment_shares`, `simulate`, `calibrated`, `validation`,
`elasticities` and `pivot`, and kept with `save` and `load`.
"""

from estimators.choice.borrowing import Update, refit_choices, update
from estimators.choice.columns import evaluate
from estimators.choice.fitting import fit, likelihood_ratio_test
from estimators.choice.model import ChoiceModel
from estimators.choice.results import Parameter, Ratio, RatioTest, Statistics, Validation
from estimators.choice.specification import Specification
from estimators.choice.transferability import Candidate, Transfer, transfer, transfer_index
from estimators.choice.zones import join_zones

__all__ = [
    "Candidate",
    "ChoiceModel",
    "Parameter",
    "Ratio",
    "RatioTest",
    "Specification",
    "Statistics",
    "Transfer",
    "Update",
    "Validation",
    "evaluate",
    "fit",
    "join_zones",
    "likelihood_ratio_test",
    "refit_choices",
    "transfer",
    "transfer_index",
    "update",
]
