import datetime
import decimal
import gzip
import re
import sys
from contextlib import suppress
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from handful import HandfulError
from handful.core.answers import AnswerKind
from handful.tables.files import read_table
from handful.tables.formats.excel import require_room
from handful.tables.reader import Reader
from handful.tables.table import Joined, Table
from handful.tables.writing import FORMATS, write_table

CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0\ufffe\uffff")
AWKWARD = st.sampled_from([*",;\t\"\r\n =-@'", "007", "<r>", "</r>", "_x000D_", "sep=", "text"])
CELLS = st.lists(AWKWARD | CHARACTERS, max_size=5).map("".join)


def written(path, columns, *rows, exact=False):
    write_table(Table.of("t", columns, rows), path, path.suffix[1:], exact)
    return path


def cells_of(path):
    return [list(row.cells) for row in read_table(path).rows]


@pytest.mark.parametrize("extension", FORMATS)
@given(cells=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4))
@example(cells=[("text", "")])
def test_any_table_is_read_back_unchanged(extension, cells, tmp_path_factory):
    # If "text" recurred in its column, it would be taken for a label, and not for a heading.
    assume([text.strip() for text, _ in cells].count("text") < 2)
    rows = [[f"0{number}", *pair] for number, pair in enumerate(cells)]
    path = tmp_path_factory.getbasetemp() / f"table.{extension}"
    written(path, ["id", "text", "note"], *rows, exact=True)
    assert (read_table(path).columns, cells_of(path)) == (["id", "text", "note"], rows)


@pytest.mark.filterwarnings("ignore::handful.HandfulWarning")
@pytest.mark.parametrize("extension", ["csv", "tsv", "json", "jsonl", "txt", "xlsx", "parquet"])
@settings(max_examples=150)
@given(data=st.data())
def test_arbitrary_bytes_give_rows_or_a_clear_error(extension, data, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"noise.{extension}"
    path.unlink(missing_ok=True)
    pieces = [
        b"text",
        b"label",
        b"__label__a",
        b'{"text":',
        b"\xff\xfe",
        b"PAR1",
        b"null",
        b"1e999",
    ]
    pieces += [bytes([byte]) for byte in b',;\t\r\n"[]{}:1 ']
    content = b"".join(data.draw(st.lists(st.sampled_from(pieces) | st.binary(max_size=3))))
    if extension in ("xlsx", "parquet"):
        whole = written(path, ["text", "label"], ["a", "b"]).read_bytes()
        at = data.draw(st.integers(0, 6000)) % len(whole)
        content = whole[:at] + content[:8] + whole[at + len(content[:8]) :]
    path.write_bytes(data.draw(st.sampled_from([content, content, gzip.compress(content)])))
    with suppress(HandfulError):
        sheet = Reader(kind=data.draw(st.sampled_from(AnswerKind))).labelled(path)
        assert len(sheet.texts) == len(sheet.labels) == sheet.table.size


def test_a_formula_stays_text_and_a_number_stays_a_number(tmp_path):
    row = ["=1+1", "-3.5", "{=A1}", "http://a.b"]
    guarded, exact = (written(tmp_path / f"{e}.csv", "abcd", row, exact=e) for e in (False, True))
    assert guarded.read_text().splitlines()[1] == "'=1+1,-3.5,{=A1},http://a.b"
    assert exact.read_text().splitlines()[1] == ",".join(row)
    sheet = openpyxl.load_workbook(written(tmp_path / "t.xlsx", "abcd", row)).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [(text, "s") for text in row]


def test_csv_gets_a_byte_order_mark_only_if_it_is_not_ascii(tmp_path):
    assert written(tmp_path / "a.csv", ["text"], ["é"]).read_bytes().startswith(b"\xef\xbb\xbf")
    assert written(tmp_path / "a.csv", ["text"], ["e"]).read_bytes() == b"text\r\ne\r\n"


@pytest.mark.parametrize(
    ("name", "separator", "expected"),
    [("a.tsv", "\t", ","), ("a.csv", "\t", "\t"), ("a.txt", ";", ";")],
)
def test_csv_keeps_its_inputs_separator_but_not_tsvs_tabs(name, separator, expected, tmp_path):
    (tmp_path / name).write_text(f"text{separator}label\nlate{separator}post\n")
    write_table(read_table(tmp_path / name), tmp_path / "b.csv", "csv")
    assert (tmp_path / "b.csv").read_text() == f"text{expected}label\nlate{expected}post\n"


def test_a_workbook_keeps_types_and_repeated_headers(tmp_path):
    day, time = datetime.date(2026, 1, 2), datetime.datetime(2026, 1, 2, 3, 4, 5)
    columns = ["text", "n", "n", "day", "at", "yes", "long", "tags"]
    path = written(
        tmp_path / "a.xlsx", columns, ["007", 1, 2.5, day, time, True, 10**18, Joined("ab")]
    )
    assert read_table(path).columns == columns
    assert cells_of(path) == [["007", 1, 2.5, day, time, True, str(10**18), "a; b"]]
    with pytest.raises(HandfulError, match="row 1 has a cell of over 32,767"):
        require_room(Table.of("t", ["text"], [["x" * 32_700 + "🙂" * 34]]))


def test_parquet_keeps_its_types(tmp_path):
    columns = {
        "text": pa.array(["a", ""]).dictionary_encode(),
        "n": pa.array([1, None], pa.int8()),
        "at": pa.array([1, 2], pa.timestamp("ns", "UTC")),
        "price": pa.array([decimal.Decimal("1.50"), None]),
        "nested": pa.array([{"a": [1]}, None]),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    write_table(read_table(tmp_path / "a.parquet"), tmp_path / "b.parquet", "parquet")
    assert pq.read_table(tmp_path / "b.parquet") == pq.read_table(tmp_path / "a.parquet")
    mixed = written(
        tmp_path / "c.parquet", ["a", "a", "b"], [1, "x", Joined()], [2.5, 1, Joined("y")]
    )
    assert pq.read_table(mixed).to_pydict() == {"a": [1, 2.5], "a.1": ["x", "1"], "b": [[], ["y"]]}


def test_parquet_keeps_what_pandas_wrote_and_needs_no_pandas(tmp_path, python):
    frame = pd.DataFrame(
        {"text": ["oar", "tin"], "n": pd.array([1, None], "Int64")}, index=["x", "y"]
    )
    frame["took"] = pd.to_timedelta([1, 2], "ns")
    frame["times"] = [[pd.Timestamp(1)], []]
    frame.to_parquet(tmp_path / "a.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")
    model = Path(__file__).parents[1] / "storage" / "models" / "v1-instant"
    ended = python("-m", "handful", "predict", model, "a.parquet", "-o", "b.parquet")
    assert ended.status == 0, ended.err
    after = pd.read_parquet(tmp_path / "b.parquet")
    pd.testing.assert_frame_equal(after[frame.columns], pd.read_parquet(tmp_path / "a.parquet"))
    assert after["prediction"].tolist() == ["boat", "metal"]


# Past this size a write fails, as it does on a full disk. Small limits stop XlsxWriter's scratch
# files, and larger ones stop the finished archive or the step that adds the drop-down.
WRITE_ON_A_FULL_DISK = """import resource, sys
from dataclasses import replace
from pathlib import Path
from handful import HandfulError
from handful.tables.files import read_table
from handful.tables.writing import write_table

own_workbook = replace(read_table(Path("a.xlsx")), choices={1: ["late", "lost"]})
with_drop_down = replace(own_workbook, origin=None)
for table in (own_workbook, with_drop_down, replace(with_drop_down, choices={})):
    for limit in map(int, sys.argv[1:]):
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
        try:
            write_table(table, Path("a.xlsx"), "xlsx")
        except HandfulError as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX resource limits")
def test_a_full_disk_gives_a_clear_error_and_leaves_the_old_workbook_whole(tmp_path, python):
    (scratch := tmp_path / "scratch").mkdir()
    rows = [[f"parcel {number} is late", "late"] for number in range(300)]
    before = written(tmp_path / "a.xlsx", ["text", "label"], *rows).read_bytes()
    limits = [100, len(before) // 2]
    ended = python("-B", "-c", WRITE_ON_A_FULL_DISK, *limits, TMPDIR=str(scratch))
    assert (ended.status, ended.err) == (0, "")
    message = r"Cannot write a\.xlsx \(File too large\)\. Nothing was changed\. .* disk has room"
    assert len(re.findall(message, ended.out)) == 3 * len(limits)
    assert (tmp_path / "a.xlsx").read_bytes() == before
    assert [*scratch.iterdir(), *tmp_path.glob(".a.xlsx*")] == []


def test_json_keeps_every_digit_and_stays_valid(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"n": 12345678901234567.89, "deep": [{"x": NaN}]}')
    write_table(read_table(tmp_path / "a.jsonl"), tmp_path / "b.jsonl", "jsonl")
    assert (
        tmp_path / "b.jsonl"
    ).read_text() == '{"n": 12345678901234567.89, "deep": [{"x": null}]}\n'
