import pytest
from hypothesis import given
from hypothesis import strategies as st

from handful import HandfulError
from handful.data.files import read_table, write_table
from handful.data.table import Row, Table

cells = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8)


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl"])
@given(rows=st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=4))
def test_a_table_is_read_back_unchanged(extension, rows, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"table.{extension}"
    write_table(Table("t", ["text", "id"], [Row(0, row) for row in rows]), path, extension, True)
    assert [row.cells for row in read_table(path).rows] == rows


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b'text,label\n"open,x\n', "row 2: a quote is not closed"),
        ("a.csv", b"text,label\na,b,c\n", "row 2 has 3 cells"),
        ("a.jsonl", b'{"text": "a"}\n{oops\n', "line 2 is not valid JSON"),
        ("a.pdf", b"%PDF", "Cannot tell the format"),
    ],
)
def test_a_broken_file_is_refused_with_its_place(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HandfulError, match=message):
        read_table(tmp_path / name)


def test_a_formula_stays_text_and_a_number_stays_a_number(tmp_path):
    write_table(Table("t", ["a", "b"], [Row(2, ["=1+1", "-3.5"])]), tmp_path / "t.csv", "csv")
    assert (tmp_path / "t.csv").read_text().splitlines() == ["a,b", "'=1+1,-3.5"]
