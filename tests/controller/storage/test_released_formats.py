"""What a released curbwise stored opens whole in this one."""

import hashlib
import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest

from controller.app.backups import Manifest
from controller.storage.accounts import users
from controller.storage.accounts.database import Accounts
from controller.storage.journal import saved_state
from controller.storage.journal.schema import MIGRATIONS
from controller.usecases.models import demand_chain, load_model
from estimators.choice import ChoiceModel
from estimators.errors import InputError
from estimators.support.saved import Saved
from tests.support.console import ControlRoom, api_client
from tests.support.field import instant
from tests.support.home import site_table
from tests.support.servers import eventually

STORED = Path(__file__).parents[2] / "stored" / "format1"
EXPECTED = json.loads((STORED / "expected.json").read_text())
MAIN = ("--site", "main")

DIES_MIDWAY = """
import os, signal, sys
from pathlib import Path
from controller.storage import database
from controller.storage.journal.schema import MIGRATIONS

def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)

if sys.argv[2] == "copying":
    os.fsync = die
# A tiny cache puts the half-done upgrade on the disk.
more = ("PRAGMA cache_size = 1", "DELETE FROM readings", "DROP TABLE flights", die)
database.Database(Path(sys.argv[1]), (*MIGRATIONS, more), "The journal")
"""


def configure(home, broker=None):
    site = {"timezone": EXPECTED["timezone"], "unit": EXPECTED["speed_unit"], "mode": "approve"}
    return home.configure(broker, tables=site_table("north", speeds=True), **site)


def dump(path):
    with closing(sqlite3.connect(path)) as sql:
        return [*sql.execute("PRAGMA user_version"), *sql.iterdump()]


@pytest.fixture(params=["folder", "backup"])
def released(request, home):
    configure(home)
    if request.param == "folder":
        shutil.copytree(STORED / "data", home.folder / "curbwise-data")
    else:
        home.run("restore", STORED / "backup.zip")
    return home


@pytest.fixture
def journal_path(home):
    shutil.copytree(STORED / "data", configure(home).folder / "curbwise-data")
    return home.site("main").journal_path


def assert_exports_as_released(home, kinds=tuple(EXPECTED["exports"])):
    for kind in kinds:
        expected = EXPECTED["exports"][kind]
        rows = [[row[name] for name in expected["columns"]] for row in home.export(kind, *MAIN)]
        assert len(rows) == expected["rows"], kind
        assert hashlib.sha256(json.dumps(rows).encode()).hexdigest() == expected["sha256"], kind


def test_the_journal_exports_what_the_release_did(home, journal_path):
    assert_exports_as_released(home)


def test_the_backup_restores_what_the_release_stored(home):
    configure(home).run("restore", STORED / "backup.zip")
    # It was taken before the service stopped, which added a decision and ended the sign's last period.
    assert_exports_as_released(home, ("readings", "flights", "set-aside"))
    assert len(home.export("decisions", *MAIN)) == EXPECTED["exports"]["decisions"]["rows"] - 1


def test_the_service_resumes_overrides_accounts_and_spooled_messages(released, mosquitto, field):
    with ControlRoom(configure(released, mosquitto)) as room, api_client(room.url, EXPECTED["token"]) as api:
        field.wait_sign(message="use_departures", source="operator", reason="Stalled coach")
        status = api.get("/api/sites/main").json()
        assert (status["override"], status["scheduled"]) == (EXPECTED["override"], EXPECTED["scheduled"])
        assert api.delete("/api/sites/main/override").status_code == 200
        north = eventually(lambda: released.export("readings", "--site", "north"), "the spooled readings")
        assert [row["flow"] for row in north] == ["100", "101", "102"]
        assert room.service.runners["main"].model.dynamics


def test_the_saved_state_and_orders_are_whole(released):
    with released.site("main").open_journal() as journal:
        state, orders = saved_state.load_state(journal), saved_state.load_orders(journal)
    assert (state.advice.message, state.advice.time) == ("use_arrivals", instant(EXPECTED["now"]))
    assert state.advice.reason.text.startswith("Departures is congested (96% likely")
    assert len(state.advice.outlook.plan) == 12
    assert (orders.mode, orders.approval.operator, len(orders.overrides)) == ("approve", "olga", 2)


def test_people_keep_their_roles_passwords_and_sessions(released):
    people = {person["name"]: person["role"] for person in released.json("user", "list")}
    assert people == {"dana": "admin", "olga": "operator", "vera": "viewer"}
    with Accounts(released.folder / "curbwise-data") as accounts:
        assert users.verify(accounts, "dana", EXPECTED["password"])
        assert accounts.query("SELECT name FROM sessions") == [("vera",)]


def test_the_models_open_and_still_forecast(released):
    site = released.site("main")
    stored = json.loads(site.model_path.read_text())
    model = load_model(site)
    assert model.curves[0].capacity == stored["curves"][0]["capacity"]
    assert model.dynamics.queues[1].constants.items() >= stored["dynamics"]["queues"][1]["constants"].items()
    rates = demand_chain(site).rates
    assert list(rates.per_departing_seat) == json.loads(site.trip_rates_path.read_text())["per_departing_seat"]
    installed = released.json("choice", "airport", "show", *MAIN)["rates"]
    assert installed["per_departing_seat"] == pytest.approx(rates.per_departing_seat)
    assert "Departures" in released.run("forecast", *MAIN)


def test_a_saved_choice_model_opens():
    stored = json.loads((STORED / "choice_model.json").read_text())
    assert ChoiceModel.load(STORED / "choice_model.json").values == stored["values"]


def test_an_upgrade_keeps_the_journal_as_it_was(home, journal_path):
    before = dump(journal_path)
    home.site("main").open_journal().close()
    assert dump(journal_path)[0] == (len(MIGRATIONS),)
    assert dump(journal_path.with_name("journal.sqlite.format-1")) == before
    assert not [name for name in home.json("backup", "backup.zip")["files"] if "format" in name]


@pytest.mark.parametrize("moment", ["copying", "migrating"])
def test_an_upgrade_that_is_killed_midway_changes_nothing_and_is_done_next_time(home, journal_path, moment):
    before = dump(journal_path)
    assert subprocess.run([sys.executable, "-c", DIES_MIDWAY, journal_path, moment]).returncode == -signal.SIGKILL
    assert dump(journal_path) == before
    assert_exports_as_released(home)
    assert dump(journal_path.with_name("journal.sqlite.format-1")) == before
    assert not list(journal_path.parent.glob("*draft*"))


def test_a_newer_journal_is_refused_untouched(home, journal_path):
    with closing(sqlite3.connect(journal_path)) as sql:
        sql.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = dump(journal_path)
    with pytest.raises(InputError, match="from a newer curbwise"):
        home.site("main").open_journal()
    assert dump(journal_path) == before


def test_every_documents_format_is_one_more_than_its_upgrades():
    kinds = [kind for kind in Saved.__subclasses__() if not kind.__module__.startswith("tests")]
    assert Manifest in kinds
    for kind in kinds:
        field = kind.model_fields["format"]
        assert get_args(field.annotation) == (field.default,) == (len(kind.UPGRADES) + 1,), kind
