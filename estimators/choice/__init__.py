"""Discrete choice models on data frames. docs/choice.md and docs/transferability.md are the manual."""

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
