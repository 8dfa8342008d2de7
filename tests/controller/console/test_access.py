"""Who gets in, and what a browser is protected from."""

import datetime
import io
import re
import ssl
import stat
from contextlib import closing

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from fastapi.routing import iter_route_contexts

from controller.config.console import ConsoleSettings
from controller.console.app import make_app
from controller.console.throttle import Throttle
from controller.storage.accounts import sessions, tokens, users
from controller.storage.accounts.database import Accounts
from controller.storage.accounts.roles import Role
from estimators.domain.vocabulary import DAY, HOUR
from estimators.errors import InputError
from tests.support.console import PASSWORD, ControlRoom, api_client

OPEN = {"/sign-in", "/healthz", "/readyz", "/static", "/static/plotly"}
OWN_ACCOUNT = {"/sign-out", "/password"}
HOLD = {"message": "none", "minutes": 5, "reason": "Test"}


def sign_in(client, name="dana", password=PASSWORD, **fields):
    return client.post("/sign-in", data={"name": name, "password": password, **fields})


def asks_for_role(dependant):
    return any("_requiring" in getattr(d.call, "__qualname__", "") or asks_for_role(d) for d in dependant.dependencies)


def test_every_route_but_sign_in_and_health_needs_a_role(room):
    stranger, viewer, operator = room.client(), room.client("viewer"), room.client("operator")
    guesser = room.client(cookies={f"curbwise_{room.home.console_port}": "wrong"})
    guesser.headers["Authorization"] = "Bearer wrong"
    walked = []
    for route in iter_route_contexts(make_app(room.service, room.accounts).routes):
        if route.path in OPEN:
            continue
        assert asks_for_role(route.dependant), route.path
        path = re.sub(r"{\w+}", "1", route.path.replace("{site}", "main"))
        for method in route.methods:
            walked.append((method, route.path))
            assert stranger.request(method, path, content="{broken").status_code == 401, walked[-1]
            assert guesser.request(method, path).status_code == 401, walked[-1]
            if re.match("/api/users|/api/tokens|/accounts", path):
                assert operator.request(method, path).status_code == 403, walked[-1]
            elif method != "GET" and path not in OWN_ACCOUNT:
                assert viewer.request(method, path).status_code == 403, walked[-1]
            elif method == "GET":
                assert viewer.get(path).status_code not in (401, 403, 500), walked[-1]
    assert {("PUT", "/api/sites/{site}/override"), ("GET", "/openapi.json"), ("GET", "/")} <= set(walked)
    assert stranger.get("/healthz").status_code == 200


def test_a_token_is_printed_alone_stored_hashed_and_revoked_at_once(room):
    token = room.home.run("token", "create", "script", "--role", "viewer").removesuffix("\n")
    with closing(api_client(room.url, token)) as client:
        assert client.get("/api/me").json() == {"name": "script", "role": "viewer"}
        assert room.client().get("/api/me", auth=("any", token)).status_code == 200
        room.add_user("dana")
        files = list(room.accounts.path.parent.glob("accounts.sqlite*"))
        [(stored,)] = room.accounts.query("SELECT password_hash FROM users")
        assert stored.startswith("$argon2id$")
        assert token not in repr(room.accounts.query("SELECT * FROM tokens, actions"))
        assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
        assert room.home.json("token", "list")[0]["used"]
        room.home.run("token", "revoke", "Script")
        assert client.get("/api/me").status_code == 401
    assert "No token" in room.home.refusal("token", "revoke", "script")


def test_there_is_no_account_until_one_is_added(room, monkeypatch):
    browser = room.client()
    assert "curbwise user add" in browser.get("/sign-in").text
    assert sign_in(browser, "admin", "admin").status_code == 401
    monkeypatch.setattr("sys.stdin", io.StringIO(f"short\n{PASSWORD}\r\n{PASSWORD}\n"))
    assert "12 to 256 characters" in room.home.refusal("user", "add", "Zoë", "--role", "operator")
    room.home.run("user", "add", "Zoë", "--role", "operator")
    assert "already" in room.home.refusal("user", "add", "ZOË", "--role", "admin")
    cookie = sign_in(browser, " zoe\u0308 ").headers["set-cookie"].lower()
    assert "httponly" in cookie
    assert "samesite=lax" in cookie
    assert browser.get("/api/me").json() == {"name": "Zoë", "role": "operator"}
    room.home.run("user", "role", "zoë", "viewer")
    assert browser.get("/api/me").json()["role"] == "viewer"
    room.home.run("user", "remove", "Zoë")
    assert browser.get("/api/me").status_code == 401


def test_a_cookie_acts_only_from_the_consoles_own_pages(room):
    room.add_user("dana")
    browser = room.client()
    sign_in(browser)

    def override(**headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return browser.put("/api/sites/main/override", json=HOLD, headers=headers).status_code

    assert override(sec_fetch_site="cross-site") == override(sec_fetch_site="same-site") == 403
    assert override(origin="http://elsewhere.invalid") == override(origin="null") == override() == 403
    assert override(origin="http://[") == 403
    assert room.service.runners["main"].orders.overrides == ()
    assert override(sec_fetch_site="same-origin") == override(origin=room.url) == 200
    assert sign_in(room.client(headers={"Origin": "http://elsewhere.invalid"})).status_code == 403


def test_sign_in_leads_on_only_within_the_console_and_sign_out_ends_the_session(room):
    room.add_user("dana")
    browser = room.client(headers={"Origin": room.url})
    asked = browser.get("/sites/main/audit?kind=mode", headers={"Accept": "text/html"})
    assert asked.headers["location"] == "/sign-in?next=%2Fsites%2Fmain%2Faudit%3Fkind%3Dmode"
    assert "script-src 'self';" in asked.headers["content-security-policy"]
    for elsewhere in ("//elsewhere.invalid", "/\\elsewhere.invalid", "/\t/elsewhere.invalid"):
        assert sign_in(browser, next=elsewhere).headers["location"] == "/"
    assert sign_in(browser, next="/sites/main/audit?kind=mode").headers["location"] == "/sites/main/audit?kind=mode"
    copy = room.client(cookies=dict(browser.cookies))
    assert copy.get("/api/me").status_code == 200
    browser.post("/sign-out")
    assert copy.get("/api/me").status_code == 401


def test_changing_a_password_needs_the_old_one_and_signs_out_other_browsers(room):
    room.add_user("dana")
    here, there = room.client(headers={"Origin": room.url}), room.client()
    sign_in(here), sign_in(there)
    assert (
        here.put("/password", json={"current": "a wrong guess", "password": "four quite new words"}).status_code == 403
    )
    assert here.put("/password", json={"current": PASSWORD, "password": "four quite new words"}).status_code == 204
    assert (here.get("/api/me").status_code, there.get("/api/me").status_code) == (200, 401)
    assert sign_in(there, password="four quite new words").status_code == 303


def test_repeated_failures_must_wait_and_are_logged_without_what_was_typed(room):
    room.add_user("dana")
    browser = room.client()
    for attempt in range(5):
        # With no proxy configured, a claim to come from elsewhere counts for nothing.
        browser.headers["X-Forwarded-For"] = f"192.0.2.{attempt}"
        assert sign_in(browser, password="a wrong guess").status_code == 401
    refused = sign_in(browser, "DANA")
    assert (refused.status_code, "retry-after" in refused.headers) == (429, True)
    sign_in(browser, "my secret typed as a name")
    log = room.client("viewer").get("/api/sites/main/audit", params={"kind": "sign_in"}).json()["entries"]
    assert [(e["who"], e["what"]) for e in log] == [(n, "Failed from 127.0.0.1") for n in ["unknown"] + ["dana"] * 5]


def test_the_wait_doubles_has_a_ceiling_and_binds_only_the_guessing_address():
    throttle, waits = Throttle(), []
    for _ in range(14):
        throttle.failed("192.0.2.1", "dana", 0)
        waits.append(throttle.seconds_to_wait("192.0.2.1", "dana", 0))
    assert waits == [0, 0, 0, 0, 5, 10, 20, 40, 80, 160, 320, 640, 900, 900]
    assert throttle.seconds_to_wait("192.0.2.1", "dana", 900) == throttle.seconds_to_wait("192.0.2.2", "dana", 0) == 0
    for number in range(20):
        throttle.failed(f"2001:db8::{number}", f"name {number}", 0)
        throttle.succeeded("2001:db8::1", "own account")
    assert throttle.seconds_to_wait("2001:db8::99", "another", 0) == 5


def test_ipv4_addresses_written_as_ipv6_are_throttled_each_by_itself():
    throttle = Throttle()
    for _ in range(5):
        throttle.failed("::ffff:192.0.2.1", "dana", 0)
    addresses = "::ffff:192.0.2.1", "192.0.2.1", "::ffff:192.0.2.2"
    assert [throttle.seconds_to_wait(address, "dana", 0) for address in addresses] == [5, 5, 0]


def test_a_session_ends_when_idle_and_after_thirty_days_of_use(tmp_path):
    with Accounts(tmp_path) as accounts:
        users.add(accounts, "dana", Role.VIEWER, PASSWORD, "test")
        idle, busy = (sessions.begin(accounts, "dana", "here", 0) for _ in range(2))
        assert sessions.holder(accounts, idle, 13 * HOUR, 12 * HOUR) is None
        assert all(sessions.holder(accounts, busy, now, 12 * HOUR) for now in range(0, 30 * DAY, 11 * HOUR))
        assert sessions.holder(accounts, busy, 30 * DAY, 12 * HOUR) is None
        accounts.query("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer curbwise"):
        Accounts(tmp_path)


def test_an_admin_manages_people_but_cannot_remove_themselves(room):
    room.add_user("root", "admin")
    admin = room.client("admin", "root")
    assert admin.post("/api/users", json={"name": "<b>", "role": "viewer", "password": PASSWORD}).status_code == 422
    assert admin.post("/api/users", json={"name": "Sam O'Neil", "role": "viewer", "password": PASSWORD}).is_success
    assert admin.put("/api/users/Sam O'Neil/role", json={"role": "operator"}).is_success
    assert admin.post("/api/tokens", json={"name": "Sam O'Neil", "role": "operator"}).json()["token"]
    assert [user["role"] for user in admin.get("/api/users").json()] == ["admin", "operator"]
    assert admin.delete("/api/users/ROOT").status_code == 409
    assert admin.delete("/api/users/Sam O'Neil").is_success
    assert [token.name for token in tokens.in_force(room.accounts)] == ["root"]
    assert PASSWORD not in admin.post("/api/users", json={"password": PASSWORD}).text


def test_it_listens_on_loopback_unless_told_otherwise():
    assert ConsoleSettings().url == "http://127.0.0.1:8080"


def test_tls_serves_the_browser_a_secure_cookie_and_the_command_line_too(home, monkeypatch):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=console.invalid")
    builder = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now - datetime.timedelta(1), now.replace(2099, 1, 1)
    )
    pem = serialization.Encoding.PEM
    (home.folder / "cert.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem))
    home.write(
        "curbwise.toml",
        home.config_path.read_text().replace("[mqtt]", 'cert_file = "cert.pem"\nkey_file = "key.pem"\n[mqtt]'),
    )
    with pytest.raises(InputError, match="key_file cannot be used"), ControlRoom(home):
        pass
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (home.folder / "key.pem").write_bytes(private)
    with ControlRoom(home) as room:
        trust = ssl.create_default_context(cafile=home.folder / "cert.pem")
        trust.check_hostname = False
        room.add_user("dana")
        assert "Secure" in sign_in(room.client(verify=trust)).headers["set-cookie"]
        monkeypatch.setenv("CURBWISE_TOKEN", room.token())
        assert home.json("operate", "status")["site"] == "main"


def test_a_persons_tokens_are_lowered_and_removed_with_them_however_the_name_was_typed(home):
    home.configure()
    with closing(Accounts(home.site().folder.parent)) as accounts:
        for name in ("Émile", "root"):
            users.add(accounts, name, Role.ADMIN, "three plain words", "test")
        given = [("émile", Role.ADMIN), ("Émile", Role.VIEWER), ("dispatch", Role.ADMIN)]
        secrets = [tokens.create(accounts, name, role, "test") for name, role in given]
        users.set_role(accounts, "Émile", Role.OPERATOR, "test")
        assert [tokens.holder(accounts, secret, 0).role for secret in secrets] == ["operator", "viewer", "admin"]
        users.remove(accounts, "Émile", "test")
        assert [token.name for token in tokens.in_force(accounts)] == ["dispatch"]


def test_the_last_admin_stays_one_and_nobody_takes_a_name_that_the_log_gives_to_automation(room):
    room.add_user("root", "admin")
    api = room.client("admin", "provisioning")
    assert "last admin" in api.put("/api/users/root/role", json={"role": "viewer"}).json()["detail"]
    assert "last admin" in room.home.refusal("user", "remove", "ROOT")
    room.add_user("deputy", "admin")
    assert api.put("/api/users/root/role", json={"role": "viewer"}).is_success
    for name in ("auto", " Auto", "ＡＵＴＯ", "failsafe"):
        person = {"name": name, "role": "viewer", "password": PASSWORD}
        assert "cannot be a name" in api.post("/api/users", json=person).json()["detail"]
    assert "cannot be a name" in room.home.refusal("token", "create", "auto", "--role", "viewer")
