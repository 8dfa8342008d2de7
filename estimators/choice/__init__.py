"""Discrete choice models on data frames. docs/choice.md is the manual.

model = fit(Specification.load("access.toml"), survey)
model.ratio("60 * b_time / b_cost")
model.calibrated(parties, {"car": 0.6, "taxi": 0.3, "rail": 0.1}).shares(parties)
"""

from estimators.choice.columns import evaluate
from estimators.choice.fitting import fit, likelihood_ratio_test
from estimators.choice.model import ChoiceModel
from estimators.choice.results import Parameter, RatioTest, Statistics, Validation
from estimators.choice.specification import Specification
from estimators.choice.zones import join_zones

__all__ = [
    "ChoiceModel",
    "Parameter",
    "RatioTest",
    "Specification",
    "Statistics",
    "Validation",
    "evaluate",
    "fit",
    "join_zones",
    "likelihood_ratio_test",
]
