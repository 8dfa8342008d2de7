"""A key may be in any letter case, but only once, also in a file that is laid over defaults."""

import pytest

from estimators.access.model import AccessModel
from estimators.access.scenario import Scenario as AccessScenario
from estimators.errors import InputError
from simulators.scenario.description import Scenario
from simulators.terminal.layout import load_terminal


def ramp(path):
    return Scenario.load(path).departures.ramp_vehicles


def security_staff(path):
    return max(load_terminal(path).security.staff)


def seats(path):
    return AccessScenario.load(path).applied_to(AccessModel.default().airport).flights.departing_seats_per_day


@pytest.mark.parametrize(
    ("read", "table", "key"),
    [
        (ramp, "departures", "ramp_vehicles"),
        (security_staff, "security", "staff"),
        (seats, "flights", "departing_seats_per_day"),
    ],
)
def test_a_key_in_another_case_replaces_the_default_but_not_its_own_twin(tmp_path, read, table, key):
    path = tmp_path / "changes.toml"
    path.write_text(f"[{table.title()}]\n{key.upper()} = 77\n")
    assert read(path) == 77
    path.write_text(f"[{table}]\n{key.upper()} = 77\n{key} = 78\n")
    with pytest.raises(InputError, match=f"'{key.upper()}' and '{key}' are the same key"):
        read(path)
