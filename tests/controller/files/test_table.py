import csv
import gzip
import io
import random
import zipfile

import openpyxl
import pytest

from controller.files import delimited, unpacking
from controller.files.table import read_table
from estimators.errors import InputError
from estimators.support.text_files import read_toml

TEXT = b"name,count\nnorth,4\nsouth,7\n"


def read(tmp_path, content, required=("name", "count"), name="in.csv"):
    (tmp_path / name).write_bytes(content)
    return read_table(tmp_path / name, required)


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name.replace("_", "."), content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv.gz", gzip.compress(TEXT)),
        ("in.gz", gzip.compress(TEXT[:19]) + gzip.compress(TEXT[19:])),
        ("in.zip", zipped(readme_txt=b"About", counts_csv=TEXT, notes_html=b"<p>")),
        ("in.csv", b'name, "count"\n"north", "4"\nsouth , 7'),
    ],
    ids=range(4),
)
def test_a_packed_or_padded_file_reads_like_the_plain_one(tmp_path, name, content):
    table = read(tmp_path, content, name=name)
    assert (list(table.column("name")), list(table.column("count"))) == (["north", "south"], ["4", "7"])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.gz", gzip.compress(TEXT * 100), "unpacks to more than"),
        ("in.zip", zipped(a_csv=TEXT * 100), "unpacks to more than"),
        ("in.zip", zipped(a_csv=TEXT, b_csv=TEXT), "2 tables: a.csv, b.csv"),
        ("in.gz", gzip.compress(TEXT)[:-12], "cannot be unpacked"),
        ("in.zip", TEXT, "cannot be unpacked"),
        ("in.csv", TEXT + b'"east,1\nwest,2\n', "line 4: a quote is left open"),
        ("in.csv", b"name,count", "no rows below"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_read_whole_is_refused(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(unpacking, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content, name=name)


@pytest.mark.parametrize("above", [b"", b"Station 4\n\n", b"When;Lane 1;Lane 2\n"])
def test_columns_named_by_number_need_no_header(tmp_path, above):
    table = read(tmp_path, above + b"3/14/2025 08:00;1;3\n3/14/2025 08:05;2,5;4,5;9\n", ["1", "3"])
    assert list(table.column("3")) == ["3", "4,5"]
    assert not table.overlong().any()


def test_a_number_is_a_title_where_titles_are_numbers(tmp_path):
    assert list(read(tmp_path, b"time,1,2\n08:00,5,6\n", ["time", "2"]).column("2")) == ["6"]
    assert list(read(tmp_path, b"time,a,b\n08:00,5,6\n", ["time", "2"]).column("2")) == ["5"]


@pytest.mark.parametrize("word", ["北京", "国内出发", "é", "到达"])
def test_valid_utf8_is_read_as_utf8(tmp_path, word):
    assert read(tmp_path, f"name,count\n{word},1\n".encode()).column("name")[0] == word


def test_ragged_rows_keep_their_cells_order_and_lines_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 256)
    rng, text, expected = random.Random(1), io.StringIO(), []
    text.write("name,count\n")
    for row in range(600):
        cells = [
            f"r{row}",
            *rng.choices(["1", "a,b", 'say "x"', "two\nlines"], k=rng.choice([0, 1, 1, 1 + 4 * (row > 150)])),
        ]
        expected.append((text.getvalue().count("\n") + 1, cells[0], [*cells, ""][1], len(cells) > 2))
        csv.writer(text, lineterminator=rng.choice(["\n", "\r\n", "\n\n"])).writerow(cells)
    table = read(tmp_path, text.getvalue().encode() + b"\n")
    assert (
        list(zip(table.lines, table.column("name"), table.column("count"), table.overlong(), strict=True)) == expected
    )


@pytest.mark.parametrize("corner", ["Z1048576", "XFD1048576"])
def test_a_workbook_with_a_stray_cell_far_away_is_refused(tmp_path, corner):
    workbook = openpyxl.Workbook()
    workbook.active.append(["name", "count"])
    workbook.active[corner] = 1
    workbook.save(tmp_path / "in.xlsx")
    with pytest.raises(InputError, match=f"reaches to {corner}"):
        read_table(tmp_path / "in.xlsx", ["name"])


def ods_with_stray_cell():
    def row(*cells, attributes=""):
        return f"<table:table-row{attributes}>{''.join(cells)}</table:table-row>"

    word = '<table:table-cell office:value-type="string"><text:p>name</text:p></table:table-cell>'
    rows = (
        row(word),
        row("<table:table-cell/>", attributes=' table:number-rows-repeated="2100"'),
        row('<table:table-cell table:number-columns-repeated="1000"/>', word),
    )
    table = f'<table:table table:name="S">{"".join(rows)}</table:table>'
    return zipped(
        mimetype="application/vnd.oasis.opendocument.spreadsheet",
        content_xml=f"<office:document-content><office:body><office:spreadsheet>{table}"
        "</office:spreadsheet></office:body></office:document-content>",
        **{"META-INF/manifest_xml": "<manifest:manifest/>"},
    )


@pytest.mark.parametrize(
    ("name", "pack"), [("in.ods", bytes), ("in.ods.gz", gzip.compress), ("in.zip", lambda ods: zipped(in_ods=ods))]
)
def test_a_stray_cell_in_an_ods_is_refused_however_it_is_packed(tmp_path, name, pack):
    with pytest.raises(InputError, match="reaches to row 2,102 and column 1,001"):
        read(tmp_path, pack(ods_with_stray_cell()), ["name"], name)


@pytest.mark.parametrize("value", ["9" * 5000, "[1, -" + "9" * 5000 + "]", "0x" + "f" * 5000], ids=range(3))
def test_an_endless_toml_integer_is_refused(tmp_path, value):
    (tmp_path / "in.toml").write_text(f"a = 1\nb = {value}\n")
    with pytest.raises(InputError, match="line 2: a number is longer"):
        read_toml(tmp_path / "in.toml")
