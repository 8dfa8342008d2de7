"""The manual cannot go stale unnoticed."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.home import Home
from tests.support.inboxes import Webhook
from tests.support.sign import StandInSign

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_blocks(page, folder, settings):
    """In a process group of its own, so that a failure leaves no service behind."""
    script = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment |= {f"CURBWISE_{key}".upper(): str(value) for key, value in settings.items()}
    with (folder / "output").open("w") as output:
        shell = subprocess.Popen(
            ["sh", "-exc", script], cwd=folder, env=environment, stdout=output, stderr=output, process_group=0
        )
    try:
        code = shell.wait()
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGKILL)
    printed = (folder / "output").read_text()
    assert code == 0, printed
    return printed


def test_the_tutorial_goes_from_nothing_to_auto_at_one_minute(tmp_path, mosquitto):
    home = Home(tmp_path / "site")
    with StandInSign() as sign, Webhook() as phone:
        settings = {"mqtt__port": mosquitto.port, "console__port": home.console_port, "notify__urls": phone.url()}
        gantry = sign.settings() | {"poll_seconds": 30}
        settings |= {f"sites__main__signs__gantry__{key}": value for key, value in gantry.items()}
        printed = run_blocks(ROOT / "docs/first-site.md", home.folder, settings)
        assert any("Use Arrivals" in title for title in phone.titles())
        assert any("USE ARRIVALS" in text for _, _, text in sign.activations)
        assert sign.multi == ""
    assert "flights_unusual" not in (home.folder / "service.log").read_text()
    assert "Would be set aside" not in printed
    assert "simradar/main/upper lane 4" in printed
    assert "Night paving" in printed.split("+ curbwise forecast")[1].split("+ curbwise")[0]
    assert "saved drivers about" in (home.folder / "april.html").read_text()

    assert home.export("set-aside") == []
    shadow, approved, auto = (
        home.export("decisions", "--from", f"2026-04-{day}T00:01", "--to", f"2026-04-{day + 1}") for day in (13, 14, 15)
    )
    assert {row["message"] for row in shadow} == {"none"}
    assert "use_arrivals" in {row["proposed"] for row in shadow}
    assert "use_arrivals" in {row["message"] for row in approved}
    assert len({row["time"] for row in auto}) > 2 * 60
    assert "use_arrivals" in {row["message"] for row in auto}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[2:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
