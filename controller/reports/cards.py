"""A survey's choice cards, to print or to load into a survey tool."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from controller.reports.html import templates
from controller.reports.report import Report, spreadsheet
from estimators.survey.cards import choice_cards
from estimators.survey.design import Design


def cards_page(design: Design) -> str:
    """Each block starts a new sheet, and no card is split between two."""
    template = templates.get_template("cards.html")
    return template.render(title=design.plan.title, question=design.plan.question, cards=choice_cards(design))


def cards_table(design: Design) -> Iterator[Sequence[object]]:
    """A header, then a row for each alternative of each card."""
    cards = choice_cards(design)
    yield "block", "situation", "alternative", "label", *(row.label for row in cards[0].rows)
    for card in cards:
        for place, (name, label) in enumerate(zip(design.plan.alternatives, card.alternatives, strict=True)):
            yield card.block, card.situation, name, label, *(row.cells[place] for row in card.rows)


def cards_report(design: Design, page: Path | None) -> Report:
    """Writes the printable page, if one is named, in place of the table."""
    if page:
        page.write_text(cards_page(design), encoding="utf-8")
    report = Report() if page else spreadsheet(cards_table(design))
    report.document = {"cards": list(map(asdict, choice_cards(design)))}
    return report
