"""A survey of passengers: who they are, what they used, and when they came."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from controller.files.numbers import BLANKS
from controller.files.row_filter import Parsed, RowFilter
from controller.files.table import Table, plain, read_table
from controller.files.times import seconds_of_day
from estimators.bayes.learning import UNANSWERED
from estimators.bayes.network import Network
from estimators.demand.curb_profiles import EARLY_BEFORE
from estimators.demand.show_up import LONGEST_MINUTES
from estimators.domain.vocabulary import DAY, MINUTE
from estimators.errors import InputError
from estimators.support.arrays import Bools, Floats, Ints
from estimators.support.names import as_word

Conditions = Sequence[tuple[str, str]]

_TIME_OF_DAY = re.compile(r"(?<![\d:+-])\d\d?[:h]\d\d.*", re.IGNORECASE)
_YES_OR_NO = dict.fromkeys(("y", "true"), "yes") | dict.fromkeys(("n", "false"), "no")


@dataclass(frozen=True)
class Respondents:
    """Which rows of a survey count, and for how much."""

    path: Path
    weight: str | None = None
    where: Conditions = ()
    without: Conditions = ()

    def read(self, columns: Sequence[str], hint: str) -> tuple[RowFilter, Floats]:
        named = [*columns, *(name for name, _ in (*self.where, *self.without)), *filter(None, [self.weight])]
        row_filter = RowFilter(read_table(self.path, named, hint).where(self.where))
        row_filter.kept &= ~_meets_any(row_filter.table, self.without)
        if not row_filter.kept.any():
            raise InputError(f"{self.path}: --without leaves nobody.")
        weights = row_filter.numbers(self.weight) if self.weight else np.ones(len(row_filter.table))
        row_filter.set_aside(~(weights > 0), f"its {self.weight} is not above 0")
        return row_filter, weights


def _meets_any(table: Table, conditions: Conditions) -> Bools:
    meets = np.zeros(len(table), bool)
    for condition in conditions:
        meets |= table.meets([condition])
    return meets


@dataclass(frozen=True)
class ShowUpAnswers:
    minutes: Floats
    weights: Floats
    kinds: dict[str, Bools]
    """Who flew each kind of departure that the survey can speak for."""
    account: Parsed[None]


def read_show_up(
    respondents: Respondents, minutes: str | None, arrived: str | None, departs: str | None, long_haul: Conditions
) -> ShowUpAnswers:
    """From a column of `minutes` before departure, or else from two times of day."""
    columns = [*filter(None, (minutes, arrived, departs)), *(name for name, _ in long_haul)]
    row_filter, weights = respondents.read(columns, "Name the columns with --minutes, or with --arrived and --departs.")
    departure = _times_of_day(row_filter, departs) if departs else None
    if minutes and not arrived:
        before = row_filter.numbers(minutes)
        row_filter.set_aside(np.isnan(before), f"it has no {minutes}")
    elif arrived and departure is not None and not minutes:
        before = (departure - _times_of_day(row_filter, arrived)) % DAY / MINUTE
    else:
        raise InputError("Give either --minutes, or both --arrived and --departs.")
    possible = (before > 0) & (before <= LONGEST_MINUTES)
    row_filter.set_aside(
        ~possible, f"the passenger did not come within {LONGEST_MINUTES // 60} hours before the flight"
    )
    account, kept = row_filter.result([None]), row_filter.kept

    far = _meets_any(row_filter.table, long_haul)[kept]
    kinds = {"early_departure": ~far, "departure": ~far}
    if departure is not None:
        early = departure[kept] < EARLY_BEFORE
        kinds = {"early_departure": ~far & early, "departure": ~far & ~early}
    return ShowUpAnswers(
        before[kept], weights[kept], kinds | ({"long_haul_departure": far} if long_haul else {}), account
    )


def _times_of_day(row_filter: RowFilter, column: str) -> Floats:
    """Any date is dropped, since spreadsheets give a bare time a dummy one."""
    cells = [re.sub(r"^(\d\d?)\.?(\d\d)$", r"\1:\2", cell) for cell in row_filter.table.column(column)]
    seconds = seconds_of_day([found[0] if (found := _TIME_OF_DAY.search(cell)) else "" for cell in cells])
    row_filter.set_aside(np.isnan(seconds), f"its {column} is not a time of day")
    return seconds % DAY


@dataclass(frozen=True)
class TraitAnswers:
    states: dict[str, Ints]
    weights: Floats
    account: Parsed[None]


def read_traits(
    respondents: Respondents, network: Network, columns: Mapping[str, str], codes: Mapping[str, Mapping[str, int]]
) -> TraitAnswers:
    """`columns` names a node's column where it has another name. `codes` gives the state that a cell stands for."""
    required = [columns.get(node, node) for node in (*columns, *codes)] or [_any_node(respondents.path, network)]
    row_filter, weights = respondents.read(required, "Name a node's column with --column NODE=COLUMN.")
    states = {}
    for node in network.nodes:
        column = columns.get(node, node)
        if row_filter.table.has(column) and any(cells := row_filter.table.column(column)):
            meanings = {cell: _state(cell, network.nodes[node].states, codes.get(node)) for cell in set(cells)}
            unknown = [meanings[cell] is None for cell in cells]
            if node in codes:
                if all(state in (None, UNANSWERED) for state in meanings.values()):
                    raise InputError(f"{respondents.path}: no {column} has a code that --code gives for {node}.")
                row_filter.note(unknown, f"A {column} that no --code lists counts as unanswered")
            else:
                choices = " or ".join(network.nodes[node].states)
                row_filter.set_aside(unknown, f"its {column} is not {choices}; see --code")
            states[node] = np.array([UNANSWERED if meanings[cell] is None else meanings[cell] for cell in cells])
    account = row_filter.result([None])
    return TraitAnswers(
        {node: given[row_filter.kept] for node, given in states.items()}, weights[row_filter.kept], account
    )


def _any_node(path: Path, network: Network) -> str:
    """A node that has a column, by which the header can be found. Failing that, one for the error to name."""
    for node in network.nodes:
        try:
            read_table(path, [node])
        except InputError:
            continue
        return node
    return "shops"


def _state(cell: str, states: Sequence[str], codes: Mapping[str, int] | None) -> int | None:
    word = re.sub(r"^(\d+)[.,]0+$", r"\1", plain(cell))
    if codes and word in codes:
        return codes[word]
    if not codes:
        word = as_word(word if word in states else _YES_OR_NO.get(word, word))
        if word in states:
            return states.index(word)
        if word.isdecimal() and all(state.isdecimal() for state in states) and int(word) > max(map(int, states)):
            return states.index(max(states, key=int))  # the highest count stands for "or more"
    return UNANSWERED if cell.casefold() in BLANKS else None
