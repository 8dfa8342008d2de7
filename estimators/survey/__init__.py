"""Stated-preference surveys: from a plan to a design, to cards, to penalties. docs/surveys.md is the manual.

    plan = survey.Plan.load(survey.example_path("transfers"))
    design = survey.find_design(plan, seed=0)
    print(survey.evaluate(design).respondents)
    findings = survey.analyse(design, survey.simulate_answers(design, 300))
    print(findings.penalties["one_transfer"], findings.model.table())
    final = survey.find_design(findings.next_plan())

`Plan.model_validate` takes a dictionary. `design.to_frame()` and `Design.from_frame(plan, frame)` convert a design, and
`choice_cards(design)` gives its cards.
"""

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
