"""Answers to a design: simulated, or laid out for the choice engine."""

import re
from typing import Any

import numpy as np
import pandas as pd

from estimators.choice import ChoiceModel, Specification
from estimators.choice.columns import Columns, label
from estimators.choice.expressions import parse
from estimators.choice.lookup import look_up
from estimators.errors import InputError
from estimators.support.arrays import Ints
from estimators.survey.design import Design
from estimators.survey.pivoting import pivoted
from estimators.survey.plan import Plan

MAX_ANSWERS = 2_000_000


def specification(plan: Plan, mixed: bool, draws: int = 500) -> Specification:
    """The plan's utilities over the columns of `choice_data`. Standard errors are clustered by respondent."""
    keys: dict[str, Any] = {"choice": "choice", "panel": "respondent", "draws": draws}
    keys["alternatives"] = {
        name: {"utility": utility, "available": f"`{name} offered`"} for name, utility in plan.utilities.items()
    }
    if mixed:
        keys["random"] = dict.fromkeys(plan.random, "normal")
        keys["error_components"] = {name: one.alternatives for name, one in plan.error_components.items()}
    return Specification.of(keys)


def assumed_model(plan: Plan, draws: int = 500) -> ChoiceModel:
    """What the priors say, with any differences between people."""
    return ChoiceModel.stated(specification(plan, True, draws), plan.means_by_name | plan.spreads)


def simulate_answers(design: Design, respondents: int, seed: int = 0) -> pd.DataFrame:
    """Respondents take the blocks in turn, and choose as the priors' means say."""
    blocks = [np.flatnonzero(design.blocks == block) for block in np.unique(design.blocks)]
    if not 0 < respondents <= (most := MAX_ANSWERS // max(map(len, blocks))):
        raise InputError(f"There must be from 1 to {most:,} respondents.")
    shown = [blocks[person % len(blocks)] for person in range(respondents)]
    rows = np.concatenate(shown)
    answers = pd.DataFrame(
        {
            "respondent": np.repeat(np.arange(1, respondents + 1), list(map(len, shown))),
            "situation": design.situations[rows],
        }
    )
    frame = answers.assign(**_attributes(design, rows), **{f"{name} offered": 1 for name in design.plan.alternatives})
    return answers.assign(choice=assumed_model(design.plan).simulate(frame, seed))


def choice_data(design: Design, answers: pd.DataFrame) -> pd.DataFrame:
    """Each answer beside what its card showed. Cards that were left blank are dropped.

    `answers` has `respondent`, `situation` and `choice`, and `offered` if a card showed only some alternatives.
    Where it has a column for a question that levels pivot on, they are taken to have been pivoted.
    """
    plan, names = design.plan, list(design.plan.alternatives)
    answered = Columns(answers).labels("choice")[0] >= 0
    if not answered.any():
        raise InputError(f"There are no answers in {Columns(answers).source}.")
    answers = answers[answered]
    rows, known = Columns(answers), _spellings(plan)
    situation = look_up(
        rows, "situation", {str(n): place for place, n in enumerate(design.situations)}, "in the design"
    )
    chosen = look_up(rows, "choice", known, f"one of {', '.join(names)}")
    offered = np.ones((len(answers), len(names)), bool)
    if "offered" in answers:
        codes, lists = rows.labels("offered")
        for code, text in enumerate(lists):
            words = [word.strip() for word in re.split(r"[+,;/|]", text)]
            if unknown := [word for word in words if word not in known]:
                raise rows.fault(codes == code, f"{unknown[0][:60]!r} in offered is not one of {', '.join(names)}.")
            offered[codes == code] = np.isin(np.arange(len(names)), [known[word] for word in words])
    if (unseen := ~offered[np.arange(len(chosen)), chosen]).any():
        raise rows.fault(unseen, f"{names[chosen[unseen.argmax()]]} was chosen but not offered.")
    respondent = rows.identities("respondent")
    if (twice := pd.DataFrame(np.column_stack([respondent, situation, offered])).duplicated().to_numpy()).any():
        raise rows.fault(twice, "this respondent has answered this situation already. Keep one answer.")
    columns = {"respondent": respondent, "choice": np.array(names)[chosen], **_attributes(design, situation)}
    for name, column in plan.columns.items():
        if (question := plan.attributes[column.attribute].pivot) and question in answers:
            reported = rows.known(parse(question), f"the answer that {column.attribute} pivots on")
            columns[name] = pivoted(plan, column.attribute, columns[name], reported)
    columns |= {name: answers[name].to_numpy() for name in plan.present_trip if name in answers}
    frame = pd.DataFrame(columns | {f"{name} offered": offered[:, j] for j, name in enumerate(names)}, answers.index)
    frame.attrs = answers.attrs
    return frame


def _attributes(design: Design, rows: Ints) -> dict[str, Any]:
    return {name: values[rows] for name, values in design.values.items()}


def _spellings(plan: Plan) -> dict[str, int]:
    """An alternative's name or label, or its place on the card counted from 1."""
    places = {str(place + 1): place for place in range(len(plan.alternatives))}
    for place, (name, option) in enumerate(plan.alternatives.items()):
        places |= dict.fromkeys(filter(None, (label(name), label(option.label))), place)
    return places
