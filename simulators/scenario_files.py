"""Finds a scenario by its name or its file, and writes one out for editing."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from estimators.documents import did_you_mean
from estimators.errors import InputError
from simulators.scenario import Level, Scenario

DEFAULT = "default"
SHIPPED = {path.stem: path for path in sorted(Path(__file__).with_name("scenarios").glob("*.toml"))}
HEADING = """# A simulated airport. Run it with: curbwise simulate airport --scenario FILE --out FOLDER
# A key that is left out takes the default airport's value.
"""


def find_scenario(name_or_file: str) -> Scenario:
    name = name_or_file.casefold()
    if Path(name_or_file).is_file():
        return Scenario.load(name_or_file)
    if name == DEFAULT:
        return Scenario()
    if name in SHIPPED:
        return Scenario.load(SHIPPED[name])
    names = [DEFAULT, *SHIPPED]
    raise InputError(
        f"{name_or_file} is neither a file nor a built-in scenario ({', '.join(names)}).{did_you_mean(name, names)}"
    )


def commented_toml(scenario: Scenario) -> str:
    lines = [HEADING, *_keys(scenario)]
    for name, level in scenario:
        if isinstance(level, Level):
            lines += ["", f"[{name}]", *_keys(level)]
    return "\n".join(lines) + "\n"


def _keys(table: BaseModel) -> Iterator[str]:
    for name, value in table.model_dump(mode="json").items():
        if not isinstance(value, dict):
            if comment := type(table).model_fields[name].description:
                yield f"\n# {comment}"
            yield f"{name} = {_value(value)}"


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return "[\n" + "".join(f"    {_value(item)},\n" for item in value) + "]"
    return json.dumps(value)
