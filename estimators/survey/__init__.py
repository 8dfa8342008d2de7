"""Stated-preference surveys: from a plan to a design, to cards, to penalties. docs/surveys.md is the manual."""

from estimators.survey.answers import simulate_answers
from estimators.survey.cards import choice_cards
from estimators.survey.design import Design
from estimators.survey.evaluation import Evaluation, evaluate
from estimators.survey.findings import Findings, analyse
from estimators.survey.plan import Plan, example_path
from estimators.survey.search import find_design

__all__ = [
    "Design",
    "Evaluation",
    "Findings",
    "Plan",
    "analyse",
    "choice_cards",
    "evaluate",
    "example_path",
    "find_design",
    "simulate_answers",
]
