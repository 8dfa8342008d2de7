"""Choice cards: each situation in the words that a respondent reads."""

from dataclasses import dataclass

from estimators.survey.design import Design


@dataclass(frozen=True)
class CardRow:
    label: str
    cells: tuple[str, ...]
    """Empty for an alternative that has no such attribute."""
    total: bool = False


@dataclass(frozen=True)
class Card:
    block: int
    situation: int
    alternatives: tuple[str, ...]
    rows: tuple[CardRow, ...]


def choice_cards(design: Design) -> list[Card]:
    plan, values = design.plan, design.values
    labels = tuple(alternative.label or name for name, alternative in plan.alternatives.items())
    cards = []
    for row, (block, situation) in enumerate(zip(design.blocks.tolist(), design.situations.tolist(), strict=True)):
        shown: dict[str, dict[str, float]] = {name: {} for name in plan.alternatives}
        for name, column in plan.columns.items():
            shown[column.alternative][column.attribute] = float(values[name][row])
        rows = [
            CardRow(
                attribute.label or name,
                tuple(attribute.show(own[name]) if name in own else "" for own in shown.values()),
            )
            for name, attribute in plan.attributes.items()
            if any(name in own for own in shown.values())
        ]
        rows += [
            CardRow(
                label, tuple(total.show(sum(own.get(name, 0) for name in total.of)) for own in shown.values()), True
            )
            for label, total in plan.totals.items()
        ]
        cards.append(Card(block, situation, labels, tuple(rows)))
    return sorted(cards, key=lambda card: card.block)
