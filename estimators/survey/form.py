"""A design as an XLSForm, which ODK and KoboToolbox run."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from estimators.survey.design import Design
from estimators.survey.pivoting import pivoted_xpath, xpath_number
from estimators.survey.plan import Comparison, Plan, Quantity

DESIGN_FIELD, BLOCK_FIELD = "design_id", "block"
_OPENINGS = re.compile(r"\$(?=\{)|<(?=[/\w])|&(?=\\?#?\w+;)|(\]|instance)(?=\()")
"""What starts a ${reference}, a tag, an entity, a link's address, or a lookup in a table."""

Row = dict[str, str]


class Screen(NamedTuple):
    """One choice between some of a card's alternatives."""

    row: int
    block: int
    """Its place among the design's blocks, from 1."""
    comparison: Comparison
    title: str
    field: str
    label: str
    """No other question has it, since KoboToolbox heads its columns with labels."""


def as_text(text: str) -> str:
    """Labels are Markdown, with some HTML and XPath. What a backslash cannot escape is broken up with a space."""
    return _OPENINGS.sub(r"\g<0> ", re.sub(r"[\\*_#]", r"\\\g<0>", _one_line(text)))


def _one_line(text: str) -> str:
    """A workbook cannot hold control characters. pyxform straightens quotes, and an export must match the label."""
    return re.sub(r"[\s\x00-\x1f]+", " ", text).strip().translate(str.maketrans("‘’“”", "''\"\""))


def trip_field(question: str) -> str:
    return f"trip_{question}"


def design_id(design: Design) -> str:
    """It changes with anything that alters what an answer means, and not with the wording or the priors."""
    plan = design.plan
    pivots = {name: plan.present_trip[one.pivot] for name, one in plan.attributes.items() if one.pivot}
    meaning = (
        sorted((name, values.tolist()) for name, values in design.to_frame().sort_values("situation").items()),
        sorted((name, question.typical, question.range) for name, question in pivots.items()),
        [(one.alternatives, sorted(one.when.items())) for one in plan.asked],
    )
    return f"design-{hashlib.sha256(repr(meaning).encode()).hexdigest()[:10]}"


def screens(design: Design) -> Iterator[Screen]:
    plan, blocks = design.plan, sorted(set(design.blocks.tolist()))
    for row, (block, situation) in enumerate(zip(design.blocks.tolist(), design.situations.tolist(), strict=True)):
        for letter, comparison in zip("abcdefghijkl", plan.asked, strict=False):
            card = f"{situation}{letter * (len(plan.asked) > 1)}"
            label = f"Card {card}: {as_text(plan.question)}"
            yield Screen(row, blocks.index(block) + 1, comparison, f"Card {card}", f"choice_{card}", label)


def xlsform(design: Design) -> dict[str, list[Row]]:
    """Each sheet's rows."""
    plan, identity = design.plan, design_id(design)
    # Without once(), the block would be drawn again whenever the form was checked or reopened.
    draw = f"once(int(random() * {len(set(design.blocks.tolist()))}) + 1)"
    survey = [_calculate(DESIGN_FIELD, f"'{identity}'"), _calculate(BLOCK_FIELD, draw), *_present_trip(plan)]
    choices = [
        {"list_name": trip_field(name), "name": code, "label": as_text(words)}
        for name, question in plan.present_trip.items()
        for code, words in question.choices.items()
    ]
    for place, comparison in enumerate(plan.asked):
        choices += [
            {"list_name": f"offer_{place}", "name": name, "label": _label(plan, name)}
            for name in comparison.alternatives
        ]
    values = {name: column.tolist() for name, column in design.values.items()}
    for screen in screens(design):
        survey += _screen(plan, screen, {name: column[screen.row] for name, column in values.items()})
    settings = {"form_title": _one_line(plan.title), "form_id": f"curbwise-{identity}"}
    return {"survey": survey, "choices": choices, "settings": [settings]}


def _calculate(name: str, calculation: str) -> Row:
    return {"type": "calculate", "name": name, "calculation": calculation}


def _label(plan: Plan, alternative: str) -> str:
    return as_text(plan.alternatives[alternative].label or alternative)


def _present_trip(plan: Plan) -> Iterator[Row]:
    for name, question in plan.present_trip.items():
        row = {"name": trip_field(name), "label": as_text(question.label), "required": "yes"}
        if question.choices:
            yield {"type": f"select_one {trip_field(name)}"} | row
        else:
            yield {"type": "decimal"} | row | {"constraint": ". >= 0", "constraint_message": "Give 0 or more."}


def _screen(plan: Plan, screen: Screen, levels: dict[str, float]) -> Iterator[Row]:
    conditions = [f"${{{BLOCK_FIELD}}} = {screen.block}"]
    for name, codes in screen.comparison.when.items():
        conditions.append("(" + " or ".join(f"${{{trip_field(name)}}} = '{code}'" for code in codes) + ")")
    group = screen.field.replace("choice", "card", 1)
    yield {
        "type": "begin_group",
        "name": group,
        "label": screen.title,
        "relevant": " and ".join(conditions),
        "appearance": "field-list",
    }
    for place, name in enumerate(screen.comparison.alternatives, start=1):
        own = {column.attribute: levels[key] for key, column in plan.columns.items() if column.alternative == name}
        yield from _alternative(plan, f"{group}_{place}", _label(plan, name), own)
    offer = f"select_one offer_{plan.asked.index(screen.comparison)}"
    yield {"type": offer, "name": screen.field, "label": screen.label, "required": "yes"}
    yield {"type": "end_group"}


def _alternative(plan: Plan, field: str, label: str, levels: dict[str, float]) -> Iterator[Row]:
    """A note that describes it, after the calculations that the note needs."""
    lines, amounts = [], {}
    for name, level in levels.items():
        attribute, amounts[name] = plan.attributes[name], xpath_number(level)
        shown = as_text(attribute.show(level))
        if attribute.pivot:
            reported = f"${{{trip_field(attribute.pivot)}}}"
            yield _calculate(f"{field}_{name}", pivoted_xpath(plan, name, level, reported))
            amounts[name] = f"${{{field}_{name}}}"
            shown = _with_unit(attribute, amounts[name])
        lines.append(f"{as_text(attribute.label or name)}: {shown}")
    for place, (title, total) in enumerate(plan.totals.items()):
        parts = [name for name in total.of if name in levels]
        shown = as_text(total.show(sum(levels[name] for name in parts)))
        if any(plan.attributes[name].pivot for name in parts):
            yield _calculate(f"{field}_{place}", f"round({' + '.join(amounts[name] for name in parts)}, 4)")
            shown = _with_unit(total, f"${{{field}_{place}}}")
        lines.append(f"{as_text(title)}: {shown}")
    yield {"type": "note", "name": field, "label": f"**{label}**", "hint": "\n".join(lines)}


def _with_unit(quantity: Quantity, reference: str) -> str:
    gap = " " if quantity.prefix[-1:].isspace() else ""
    return f"{as_text(quantity.prefix)}{gap}{reference} {as_text(quantity.unit)}".strip()
