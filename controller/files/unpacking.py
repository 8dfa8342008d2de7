"""A table's file as UTF-8 text, out of whatever it came in: gzip, ZIP or a workbook."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from controller.files.workbooks import WORKBOOKS, sheets_as_csv
from estimators.errors import InputError
from estimators.support.text_files import as_utf8, read_bytes

MAX_BYTES = 512 * 2**20
_TABLES = ("", ".csv", ".tsv", ".txt", ".dat", *WORKBOOKS)


class Source(NamedTuple):
    content: bytes
    is_sheet: bool


def sources(path: Path) -> Iterator[Source]:
    """The file's text, or each sheet of its workbook."""
    content, name = read_bytes(path, MAX_BYTES), Path(path.name.lower())
    try:
        if content.startswith(b"\x1f\x8b"):
            content, name = _gunzipped(path, content), Path(name.name.removesuffix(".gz"))
        elif name.suffix == ".zip":
            content, name = _unzipped(path, content)
        if name.suffix in WORKBOOKS and zipfile.is_zipfile(io.BytesIO(content)):
            _opened(path, content).close()
    except (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be unpacked: {error}.") from None
    if name.suffix in WORKBOOKS:
        yield from (Source(sheet, True) for sheet in sheets_as_csv(path, content, name.suffix))
    else:
        content = as_utf8(content, path)
        yield Source(content, False)


def _gunzipped(path: Path, content: bytes) -> bytes:
    with gzip.open(io.BytesIO(content)) as file:
        size = file.seek(MAX_BYTES + 1)  # keeps nothing, so a file that is too large takes no memory
        _check_size(path, size)
        file.seek(0)
        return file.read(size)


def _unzipped(path: Path, content: bytes) -> tuple[bytes, Path]:
    with _opened(path, content) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
        tables = [name for name in names if _is_table(PurePosixPath(name.lower()))]
        if len(tables) != 1:
            found = f"{len(tables)} tables: {', '.join(tables[:8])}" if tables else "no CSV file or workbook"
            raise InputError(f"{path} holds {found}. Unpack it, and name one file.")
        return archive.read(tables[0]), Path(tables[0].lower())


def _is_table(name: PurePosixPath) -> bool:
    """Downloads come with notes, and macOS adds hidden files."""
    beside = (".", "readme", "read_me", "license", "licence", "term.", "documentation")
    return name.suffix in _TABLES and not name.name.startswith(beside)


def _opened(path: Path, content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    _check_size(path, sum(member.file_size for member in archive.infolist()))
    return archive


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 2**20} MB.")
