"""The doctor, backups, metrics, and what deploy/ ships."""

import json
import re
import shutil
import signal
import time
import zipfile
from contextlib import closing

import pytest
from prometheus_client.parser import text_string_to_metric_families

from controller.adapters.influx.client import Influx
from controller.config.influx import InfluxSettings
from controller.core.alarms import AlarmKind
from controller.core.orders import Mode, Orders, Override
from controller.storage.accounts import sessions, tokens, users
from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Role
from controller.storage.journal import readings, saved_state
from controller.storage.journal.readings import Reading
from estimators.domain.trip_rates import default_trip_rates
from estimators.domain.vocabulary import ROADWAYS, Message
from tests.support.console import api_client
from tests.support.field import FREE, JAMMED, Field, instant
from tests.support.home import Home, site_table
from tests.support.servers import DEPLOY, InfluxDB, ShippedMosquitto, eventually
from tests.support.sign import StandInSign

T = instant("2026-06-01T06:00:00-07:00")
ROOT = DEPLOY.parent


def diagnosis(home):
    status, out, _ = home.invoke("doctor", "--json")
    report = json.loads(out)
    assert (status == 0) == report["ok"]
    return {check["subject"]: f"{check['verdict']}: {check['finding']} {check['remedy']}" for check in report["checks"]}


def login(user, password=None):
    return f'username = "{user}"\npassword = "{password or ShippedMosquitto.login(user)["password"]}"'


@pytest.fixture
def shipped(tmp_path):
    with ShippedMosquitto(tmp_path / "shipped") as broker:
        yield broker


def test_the_doctor_passes_a_running_installation_and_disturbs_nothing(home, shipped, influxdb):
    with StandInSign() as sign:
        home.configure(shipped, influxdb, mqtt=login("curbwise"), speeds=True, mode="shadow", tables=sign.toml())
        sign.show_foreign("WELCOME", 10)
        with home.embedded_service() as service:
            eventually(lambda: service.broker.online, "the service")
            found = diagnosis(home)
            assert service.broker.online
        assert sign.writes == []
    assert all(found[part].startswith("ok") for part in ("service", "broker", "InfluxDB", "main sign gantry")), found
    assert "WELCOME" in found["main sign gantry"]
    assert not any(verdict.startswith("failed") for verdict in found.values())


def test_the_doctor_names_every_fault_and_its_remedy_and_no_secret(home, shipped, tmp_path):
    with InfluxDB(tmp_path / "auth", auth=True) as influx, StandInSign() as sign, StandInSign() as local:
        influx.query("CREATE USER curbwise WITH PASSWORD 's3cret' WITH ALL PRIVILEGES")
        local.scalars["6.1.0"] = 2
        tables = sign.toml(community="wr0ng", timeout_seconds=0.1, retries=0) + local.toml("verge")
        site = home.configure(shipped, influx, mqtt=login("curbwise", "wr0ng"), tables=tables).site()
        home.config_path.chmod(0o644)
        site.folder.mkdir(parents=True)
        site.journal_path.write_bytes(b"not a database" * 500)
        site.model_path.write_text("{")
        found = diagnosis(home)
    expected = {
        "configuration": "warning: .*every user can read it",
        "broker": "failed: .*username and password",
        "InfluxDB": "failed: .*user name and password",
        "main data": "failed: .*curbwise restore",
        "main model": "failed: .*curbwise fit",
        "main sign gantry": "failed: .*credentials",
        "main sign verge": "warning: .*local control",
    }
    assert [subject for subject, pattern in expected.items() if not re.match(pattern, found[subject])] == []
    assert "wr0ng" not in str(found)


def test_the_doctor_tells_missing_rights_in_influxdb_from_a_wrong_password(home, tmp_path):
    with InfluxDB(tmp_path / "auth", auth=True) as influx:
        influx.query("CREATE USER admin WITH PASSWORD 's3cret' WITH ALL PRIVILEGES")
        with closing(Influx(InfluxSettings(url=influx.url, username="admin", password="s3cret"))) as admin:
            admin.query("CREATE USER curbwise WITH PASSWORD 's3cret'")
        home.configure(tables=f'[influx]\nurl = "{influx.url}"\nusername = "curbwise"\npassword = "s3cret"\n')
        assert "403: the database must exist, and the user needs rights" in diagnosis(home)["InfluxDB"]


def test_the_doctor_blames_no_detector_for_the_gap_between_old_history_and_the_first_live_readings(home):
    rows = [Reading(T + i * 900, roadway, 200 + i % 7, 24) for i in (-5000, *range(8)) for roadway in ROADWAYS]
    with home.configure(speeds=True).site().open_journal() as journal:
        readings.store(journal, rows[:-2] + rows[-1:], "test", T)
    found = diagnosis(home)
    assert "12% of its last week" in found["main Departures detector"]
    assert "main Arrivals detector" not in found


def test_the_doctor_on_a_new_site_creates_nothing(home, shipped, monkeypatch):
    assert "Start the broker" in diagnosis(home)["broker"]
    monkeypatch.setattr("controller.adapters.mqtt.client.TIMEOUT_SECONDS", 2)
    assert "access list" in diagnosis(home.configure(shipped, mqtt=login("flights")))["broker"]
    assert list(home.folder.iterdir()) == [home.config_path]
    home.write("curbwise.toml", "[mqtt]\nprot = 1")
    assert "Did you mean 'port'" in diagnosis(home)["configuration"]


def test_a_backup_taken_under_load_restores_a_working_service(home, mosquitto, field, tmp_path):
    site = home.configure(mosquitto, speeds=True).site()
    token = home.run("token", "create", "olga", "--role", "operator").strip()
    with home.embedded_service(), api_client(f"http://127.0.0.1:{home.console_port}", token) as api:
        field.wait_status("online")
        field.interval(T)
        default_trip_rates().save(site.trip_rates_path)
        api.put("/api/sites/main/override", json={"message": "use_departures", "minutes": 60, "reason": "Crash"})
        for i in range(1, 1000):
            field.send(T - i * 900, "arrivals", i % 300, 24)
        archive = home.json("backup", tmp_path)["backup"]
        assert "Stop it first" in home.refusal("restore", archive, "--replace")
    other = Home(tmp_path / "other").configure(mosquitto, speeds=True, mqtt='client_id = "other"')
    assert "accounts.sqlite" in other.json("restore", archive)["files"]
    kept = other.export("readings")
    assert kept == home.export("readings")[-len(kept) :]
    assert other.site().trip_rates_path.read_text() == default_trip_rates().model_dump_json()
    with other.embedded_service(), api_client(f"http://127.0.0.1:{other.console_port}", token) as api:
        eventually(lambda: api.get("/api/sites/main").json()["sign"]["reason"] == "Crash", "the override")


def test_a_restore_names_the_overrides_that_come_back(home, tmp_path):
    over = Override(Message.NONE, T - 4000 * 86400, T - 3999 * 86400, "omar", "Long over")
    closure = Override(
        Message.USE_ARRIVALS, instant("2090-06-01T22:00-07:00"), instant("2090-06-02T02:00-07:00"), "olga", "Works"
    )
    with home.site().open_journal() as journal:
        saved_state.save_orders(journal, Orders(Mode.AUTO, (over, closure)))
    home.run("backup", tmp_path / "b.zip")
    status, _, warnings = home.invoke("restore", tmp_path / "b.zip", "--replace")
    assert (status, "omar" in warnings) == (0, False)
    assert "main: olga's Use Arrivals from 2090-06-01 22:00 to 2090-06-02 02:00" in " ".join(warnings.split())


def test_a_restore_that_does_not_suit_the_configuration_still_says_what_it_did(home, tmp_path):
    home.run("import", "readings", home.write("r.csv", "time,roadway,flow,speed\n2025-06-02 08:00,arrivals,90,21\n"))
    home.run("backup", tmp_path / "b.zip")
    home.run("token", "create", "omar", "--role", "operator")
    status, told, warnings = home.configure(unit="km/h").invoke("restore", tmp_path / "b.zip", "--replace")
    assert (status, "What was there before" in told) == (0, True)
    assert re.search("holds speeds in mph.*make it again: Created token 1 for omar", " ".join(warnings.split()))


def test_a_restore_names_the_account_changes_that_it_undoes(home, tmp_path):
    home.run("token", "create", "olga", "--role", "operator")
    home.run("backup", tmp_path / "b.zip")
    home.run("token", "create", "omar", "--role", "operator")
    status, _, warnings = home.invoke("restore", tmp_path / "b.zip", "--replace")
    assert (status, "olga" in warnings) == (0, False)
    assert "make it again: Created token 2 for omar" in " ".join(warnings.split())
    (home.site().folder.parent / "accounts.sqlite").write_bytes(b"not a database" * 500)
    status, _, warnings = home.invoke("restore", tmp_path / "b.zip", "--replace")
    assert (status, "Nothing here says what became" in warnings) == (0, True)


def test_a_restore_revives_no_revoked_token_and_no_ended_sign_in(home, tmp_path):
    folder, now = home.site().folder.parent, int(time.time())
    with closing(Accounts(folder)) as accounts:
        users.add(accounts, "olga", Role.OPERATOR, "a long enough password", "test")
        ended, still_open = (sessions.begin(accounts, "olga", "127.0.0.1", now) for _ in range(2))
        leaked, sound = (tokens.create(accounts, "iris", Role.OPERATOR, "test") for _ in range(2))
        home.run("backup", tmp_path / "b.zip")
        sessions.end(accounts, ended)
    home.run("token", "revoke", "1")
    for _ in range(2):  # the second finds the revocation that the first carried over
        status, _, warnings = home.invoke("restore", tmp_path / "b.zip", "--replace")
        assert (status, "token" in warnings) == (0, False)
        with closing(Accounts(folder)) as accounts:
            assert [bool(tokens.holder(accounts, secret, now)) for secret in (leaked, sound)] == [False, True]
            assert users.find(accounts, "olga")
            assert not sessions.holder(accounts, ended, now, idle_seconds=60)
            assert sessions.holder(accounts, still_open, now, idle_seconds=60).name == "olga"


def test_a_restore_gives_no_person_back_what_was_taken_from_them(home, tmp_path):
    folder, old, new = home.site().folder.parent, "the password that leaked", "the password since then"
    before = {"ada": Role.ADMIN, "left": Role.OPERATOR, "lowered": Role.ADMIN, "raised": Role.VIEWER}
    with closing(Accounts(folder)) as accounts:
        for name, role in before.items():
            users.add(accounts, name, role, old, "test")
            sessions.begin(accounts, name, "127.0.0.1", int(time.time()))
        token = tokens.create(accounts, "lowered", Role.ADMIN, "test")
        home.run("backup", tmp_path / "b.zip")
        users.set_password(accounts, "ada", new, "test")
        users.remove(accounts, "left", "test")
        users.set_role(accounts, "lowered", Role.VIEWER, "test")
        users.set_role(accounts, "raised", Role.OPERATOR, "test")
    to_do = []
    for _ in range(2):
        status, _, warnings = home.invoke("restore", tmp_path / "b.zip", "--replace")
        to_do += re.findall(r"make it again: (.*?)\.", " ".join(warnings.split()))
        with closing(Accounts(folder)) as accounts:
            roles = {user.name: user.role for user in users.everyone(accounts)}
            assert (status, roles) == (0, {"ada": Role.ADMIN, "lowered": Role.VIEWER, "raised": Role.VIEWER})
            assert [bool(users.verify(accounts, "ada", password)) for password in (old, new)] == [False, True]
            assert tokens.holder(accounts, token, T).role is Role.VIEWER
            assert accounts.query("SELECT name FROM sessions ORDER BY name") == [("lowered",), ("raised",)]
            assert accounts.query("SELECT operator FROM actions WHERE detail = 'Removed left'") == [("test",)]
    assert to_do == ["Changed raised from viewer to operator"]


def test_a_newer_backup_after_an_older_one_keeps_its_promotions_and_revives_nobody(home, tmp_path):
    folder, old, new = home.site().folder.parent, "the password that leaked", "the password since then"
    with closing(Accounts(folder)) as accounts:
        for name, role in {"ada": Role.ADMIN, "raised": Role.VIEWER, "lowered": Role.VIEWER}.items():
            users.add(accounts, name, role, old, "test")
        home.run("backup", tmp_path / "older.zip")
        for name in ("left", "new"):
            users.add(accounts, name, Role.OPERATOR, old, "test")
        for name in ("raised", "lowered"):
            users.set_role(accounts, name, Role.ADMIN, "test")
        token = tokens.create(accounts, "iris", Role.OPERATOR, "test")
        home.run("backup", tmp_path / "newer.zip")
        users.remove(accounts, "left", "test")
        users.set_password(accounts, "new", new, "test")
        users.set_role(accounts, "lowered", Role.OPERATOR, "test")
        tokens.revoke(accounts, "iris", "test")
    warnings = " ".join(home.invoke("restore", tmp_path / "older.zip", "--replace")[2].split())
    assert ("Added new" in warnings, "left" in warnings, "iris" in warnings) == (True, False, False)
    for _ in range(2):
        status, _, warnings = home.invoke("restore", tmp_path / "newer.zip", "--replace")
        assert (status, warnings) == (0, "")
        with closing(Accounts(folder)) as accounts:
            roles = {user.name: user.role for user in users.everyone(accounts)}
            assert roles == {"ada": "admin", "raised": "admin", "lowered": "operator", "new": "operator"}
            assert [bool(users.verify(accounts, "new", password)) for password in (old, new)] == [False, True]
            assert not tokens.holder(accounts, token, T)
            assert accounts.query("SELECT count(*) FROM actions WHERE detail = 'Removed left'") == [(1,)]


def test_a_restore_says_when_it_leaves_no_admin(home, tmp_path):
    folder, password = home.site().folder.parent, "a long enough password"
    with closing(Accounts(folder)) as accounts:
        users.add(accounts, "ada", Role.ADMIN, password, "test")
        home.run("backup", tmp_path / "b.zip")
        users.add(accounts, "bob", Role.ADMIN, password, "test")
        users.remove(accounts, "ada", "test")
    assert "Nobody is an admin now" in " ".join(home.invoke("restore", tmp_path / "b.zip", "--replace")[2].split())
    assert "ada" not in home.run("user", "list")


def test_another_folder_s_revocation_leaves_a_token_of_the_same_number(home, tmp_path):
    home.run("token", "create", "olga", "--role", "operator")
    home.run("backup", tmp_path / "b.zip")
    shutil.rmtree(home.site().folder.parent)
    home.run("token", "create", "omar", "--role", "operator")
    home.run("token", "revoke", "omar")
    home.run("restore", tmp_path / "b.zip", "--replace")
    assert "olga" in home.run("token", "list")


def test_a_restore_deletes_nothing_and_can_be_of_one_site(home, tmp_path):
    def store(site, hour):
        path = home.write("r.csv", f"time,roadway,flow,speed\n2026-06-01 {hour}:00,arrivals,9,24\n")
        home.run("import", "readings", path, "--site", site)

    home.configure(tables=site_table("north"))
    for hour in (10, 11):
        store("main", hour)
        store("north", hour)
        home.run("backup", tmp_path / f"{hour}.zip")
    assert "never replaces" in home.refusal("backup", tmp_path / "10.zip")
    assert "--replace" in home.refusal("restore", tmp_path / "10.zip")
    aside = home.json("restore", tmp_path / "10.zip", "--replace", "--site", "north")["replaced"]
    assert [len(home.export("readings", "--site", site)) for site in ("main", "north")] == [2, 1]
    shutil.copytree(f"{aside}/north", home.site("north").folder, dirs_exist_ok=True)
    assert len(home.export("readings", "--site", "north")) == 2
    home.site("north").journal_path.write_bytes(b"not a database" * 500)
    assert "north/journal.sqlite" in home.refusal("backup", tmp_path / "part.zip")
    assert zipfile.ZipFile(tmp_path / "part.zip").namelist() == ["main/journal.sqlite", "curbwise-backup.json"]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        (None, "is damaged, or is not a curbwise backup"),
        ({"notes.txt": ""}, "is not a curbwise backup"),
        ({"curbwise-backup.json": '{"format": 2}'}, "newer curbwise"),
        ({"curbwise-backup.json": '{"made_at": 0, "files": ["../x"]}', "../x": ""}, "no part of a data folder"),
        ({"curbwise-backup.json": '{"made_at": 0, "files": ["a.sqlite"]}', "a.sqlite": "x" * 999}, "a.sqlite in"),
    ],
)
def test_a_bad_backup_changes_nothing(home, tmp_path, members, cause):
    home.site().open_journal().close()
    archive = tmp_path / "bad.zip"
    with zipfile.ZipFile(archive, "w") as packed:
        for name, content in (members or {}).items():
            packed.writestr(name, content)
    if members is None:
        archive.write_bytes(archive.read_bytes()[:-5])
    assert cause in home.refusal("restore", archive, "--replace")
    assert {path.name for path in home.site().folder.parent.iterdir()} - {"service.lock"} == {"main"}


def test_metrics_and_readiness_follow_the_service_and_the_dashboard_asks_for_what_exists(
    home, mosquitto, influxdb, field
):
    home.configure(mosquitto, influxdb, speeds=True)
    url, token = f"http://127.0.0.1:{home.console_port}", home.run("token", "create", "p", "--role", "viewer").strip()
    with home.embedded_service(), api_client(url, token) as prometheus, api_client(url) as stranger:
        field.wait_status("online")
        field.interval(T, JAMMED, FREE)
        assert [stranger.get(path).status_code for path in ("/readyz", "/metrics")] == [200, 401]
        eventually(lambda: influxdb.count() == 2, "InfluxDB")
        mosquitto.stop()
        eventually(lambda: stranger.get("/readyz").status_code == 503, "the broker to be missed")
        text = prometheus.get("/metrics").text
    samples = {(s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert samples["curbwise_readings_total", "main"] == 2
    assert samples["curbwise_message", "use_arrivals", "main"] == 1
    assert samples["curbwise_critical_ratio", "departures", "main"] == 0.375
    assert samples["curbwise_alarm", "broker_unreachable", "", ""] == 1

    dashboard, rules = ((DEPLOY / name).read_text() for name in ("grafana/curbwise.json", "prometheus/alerts.yml"))
    assert set(re.findall(r"(?:curbwise|process)_\w+", dashboard + rules)) <= set(re.findall(r"# TYPE (\w+)", text))
    queries = [t["query"] for panel in json.loads(dashboard)["panels"] for t in panel["targets"] if "query" in t]
    for query in queries:
        for variable, value in (("$site", "main"), ("$timeFilter", f"time = {T}s"), ("$__interval", "15m")):
            query = query.replace(variable, value)
        assert [row["mean"] > 0 for row in influxdb.query(query)] == [True, True]


def test_under_the_shipped_access_list_only_curbwise_can_write_the_sign_topic(home, shipped):
    with (
        home.configure(shipped, mqtt=login("curbwise"), speeds=True).embedded_service(),
        Field(shipped, **shipped.login("main-sign")) as sign,
        Field(shipped, **shipped.login("main-detectors")) as detectors,
    ):
        sign.wait_status("online")
        for forger in (detectors, sign):
            forger.publish("sign", {"message": "forged"}, retain=True)
        sign.send(T + 900, "arrivals", *FREE)
        sign.flush()
        detectors.send(T, "departures", *JAMMED)
        detectors.send(T, "arrivals", *FREE)
        eventually(sign.signs, "a decision")
        assert [heard["message"] for heard in sign.signs()] == ["use_arrivals"]
    assert len(home.export("readings")) == 2
    assert "refused the connection" in diagnosis(home.configure(shipped))["broker"]


def test_the_shipped_broker_keeps_a_long_queue_through_a_kill(home, shipped):
    home.configure(shipped, mqtt=login("curbwise"))
    with home.embedded_service() as service:
        eventually(lambda: service.broker.online, "the subscription")
    with Field(shipped, **shipped.login("main-detectors")) as detectors:
        for i in range(1500):
            detectors.send(T - i * 900, "arrivals", i, 24)
        detectors.flush()
    shipped.process.send_signal(signal.SIGUSR1)  # it saves now, as it would within 30 s
    saved = shipped.folder / "mosquitto.db"
    eventually(lambda: saved.exists() and saved.read_bytes().count(b'"flow"') == 1500, "the queue to be saved")
    shipped.restart(kill=True)
    with home.embedded_service() as service:
        eventually(lambda: service.runners["main"].counts["readings"] == 1500, "every reading")


def test_every_alarm_has_a_row_in_the_runbook_and_an_alert():
    first_cells = re.findall(r"^\| ((?:`\w+`(?:, )?)+) \|", (ROOT / "docs/runbook.md").read_text(), re.M)
    assert set(re.findall(r"\w+", " ".join(first_cells))) == set(AlarmKind)
    alerted = "|".join(re.findall(r'name=~"(.*?)"', (DEPLOY / "prometheus/alerts.yml").read_text()))
    assert sorted(alerted.split("|")) == sorted(AlarmKind)


def test_every_test_that_the_safety_page_names_exists():
    named = set(re.findall(r"`(test_\w+)`", (ROOT / "docs/safety.md").read_text()))
    source = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert named
    assert named <= set(re.findall(r"def (test_\w+)", source))
