"""Reads a file within a limit on its size, in the encodings that people save text in."""

import codecs
import re
import tomllib
from collections import deque
from pathlib import Path
from typing import Any

import charset_normalizer

from estimators.errors import InputError

MAX_TOML_BYTES = 2**20
MAX_DIGITS = 300


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(content) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes // 2**20} MB.")
    return content


def as_utf8(content: bytes, path: Path) -> bytes:
    """UTF-8 as it is, and UTF-16 or Windows-1252 converted."""
    if b"\0" not in content and _is_utf8(content):
        return content.removeprefix(codecs.BOM_UTF8)
    text = charset_normalizer.from_bytes(content, threshold=1, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise InputError(f"{path} is not a text file.")
    return str(text).encode()


def _is_utf8(content: bytes) -> bool:
    blocks = (content[start : start + 2**20] for start in range(0, len(content), 2**20))
    try:
        deque(codecs.iterdecode(blocks, "utf-8"), maxlen=0)
    except UnicodeDecodeError:
        return False
    return True


def read_toml(path: Path) -> dict[str, Any]:
    text = as_utf8(read_bytes(path, MAX_TOML_BYTES), path).decode()
    # Python refuses to read or print an integer of thousands of digits.
    if number := re.search(rf"(?m)(?:^|[=\[,])[ \t]*[-+]?(?:0[xob])?[0-9a-fA-F_]{{{MAX_DIGITS + 1}}}", text):
        line = text.count("\n", 0, number.end()) + 1
        raise InputError(f"{path}, line {line}: a number is longer than the limit of {MAX_DIGITS} digits.")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None
