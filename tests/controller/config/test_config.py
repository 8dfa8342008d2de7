import re
import subprocess
import sys
import tomllib
from typing import get_args

import pytest
from typer.main import get_command

from controller.cli.main import TASKS, app
from controller.config.loading import Config, load_config
from tests.support.home import site_table


def test_init_writes_a_configuration_that_only_proposes(home):
    home.config_path.unlink()
    assert "curbwise init" in home.refusal("fit")
    home.run("init", "--timezone", "europe/madrid", "--speed-unit", "KM/H")
    settings = home.site().settings
    assert (settings.timezone.key, settings.speed_unit, settings.mode) == ("Europe/Madrid", "km/h", "approve")
    assert (settings.country, str(settings.holidays)) == ("ES", "ES")
    assert "already exists" in home.refusal("init")


def test_the_commented_configuration_shows_every_key_with_a_valid_example(home):
    def keys_in(table):
        if isinstance(table, list):
            return set().union(*map(keys_in, table))
        return set(table).union(*map(keys_in, table.values())) if isinstance(table, dict) else set()

    def fields_of(kind):
        fields = getattr(kind, "model_fields", {})
        return set(fields).union(*map(fields_of, [*get_args(kind), *(field.annotation for field in fields.values())]))

    home.config_path.unlink()
    home.run("init", "--timezone", "America/Chicago")
    shown = tomllib.loads(re.sub(r"^# (?=\[|\w+ = )", "", home.config_path.read_text(), flags=re.MULTILINE))
    assert fields_of(Config) - keys_in(shown) == set()
    assert Config.model_validate(shown, context={"folder": home.folder}).sites["main"].signs["gantry"].priority == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (site_table(extra="mdoe = 1"), "sites.main: unknown key 'mdoe'. Did you mean 'mode'?"),
        (site_table(extra='Mode = "shadow"'), "sites.main: 'mode' and 'Mode' are the same key"),
        ('[sites.main]\ntimezone = "UTC"', "sites.main.speed_unit: is required"),
        (site_table(timezone="America/Seatle"), "'America/Seatle' is not a time zone"),
        ("[sites.main\n", "line 1"),
        (site_table(name='"../x"'), "should match pattern"),
        (site_table() + site_table(name="north"), "Name one with --site"),
    ],
)
def test_a_mistake_is_named(home, text, cause):
    home.write("curbwise.toml", text)
    assert cause in home.refusal("export", "readings")


def test_the_environment_replaces_any_key(home, monkeypatch):
    home.configure(name="T1-north")
    monkeypatch.setenv("CURBWISE_INFLUX__PASSWORD", "12345")
    monkeypatch.setenv("CURBWISE_SITES__T1_NORTH__MODE", "shadow")
    config = load_config(home.config_path)
    assert config.influx.password.get_secret_value() == "12345"
    assert "12345" not in repr(config.influx)
    assert config.sites["T1-north"].mode == "shadow"
    assert config.data_folder == home.folder / "curbwise-data"


def test_help_lists_every_command(home):
    assert sorted(name for names in TASKS.values() for name in names) == sorted(get_command(app).commands)
    assert "Keep it running:" in home.run("--help")


def test_help_imports_no_heavy_library():
    code = "import sys, controller.cli.main; print({'numpy', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
