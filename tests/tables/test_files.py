"""One small table is read alike, however people save it."""

import base64
import datetime
import gzip
import io
import json
import zipfile
from email.message import EmailMessage
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from tiny import plain

from handful import HandfulError, HandfulWarning
from handful.actions.tasks import task_of
from handful.core import limits
from handful.core.answers import AnswerKind
from handful.exchange.opening import open_work
from handful.exchange.request import Request
from handful.tables.files import read_table
from handful.tables.reader import Reader
from handful.tables.table import Hints

ROWS = [
    ("Où est ma carte, svp", "card"),
    ("I was charged twice; why", "billing"),
    ('The "new" card is late', "card"),
    ("Please send the invoice", None),
]
COMMA = """"Où est ma carte, svp",card
I was charged twice; why,billing
"The ""new"" card is late",card
Please send the invoice,
"""
SEMICOLON = """Où est ma carte, svp;card
"I was charged twice; why";billing
"The ""new"" card is late";card
Please send the invoice;
"""
TAB = "".join(f"{text}\t{label or ''}\n" for text, label in ROWS)
CLEAN = "text,label\n" + COMMA
RECORDS = [{"text": text, "label": label} for text, label in ROWS]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)

SAVED = {
    "clean.csv": CLEAN.encode(),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16-no-bom.csv": CLEAN.encode("utf-16-le"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r").encode(),
    "semicolon.csv": f"text;label\n{SEMICOLON}".encode(),
    "declared.csv": f"sep=;\ntext;label\n{SEMICOLON}".encode(),
    "tabs.csv": f"text\tlabel\n{TAB}".encode(),
    "tabs.tsv": f"text\tlabel\n{TAB}".encode(),
    "unicode-text.txt": f"text\tlabel\n{TAB}".encode("utf-16"),
    "title.csv": f"Export of March\n\nComments\n{CLEAN}".encode(),
    "titled-title.csv": f"Title,March\n{CLEAN}".encode(),
    "padded-title.csv": f"Export;\n;\nText;Label\n{SEMICOLON};\n;\n".encode(),
    "empty-lines.csv": CLEAN.replace("\n", "\n\n").encode(),
    "trailing-columns.csv": CLEAN.replace("\n", ",,\n").encode(),
    "other-names.csv": f" MESSAGE ,Intent\xa0\n{COMMA}".encode(),
    "no-header.csv": COMMA.encode(),
    "no-header-semicolon.csv": SEMICOLON.encode(),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "spaces.csv": (CLEAN.replace("\n", "\n  \n,\n \t, \n") + " ").encode(),
    "fenced.csv": f"```csv\n{CLEAN}```\n".encode(),
    "fenced.txt": f"Here is the table:\n\n```\n{CLEAN}```\n\nI hope that helps!".encode(),
    "spaced.csv": ("text, label\n" + COMMA.replace(",card", ', "card"')).encode(),
    "one-after-another.json": "\n".join(json.dumps(row, indent=1) for row in RECORDS).encode(),
    "two-pages.json": (json.dumps(RECORDS[:2]) + json.dumps(RECORDS[2:])).encode(),
    "fenced.json": f"```json\n{json.dumps(RECORDS, indent=1)}\n```\n".encode(),
    "fenced.jsonl": f"```jsonl\n{JSON_LINES}```\n".encode(),
    "joined.jsonl": JSON_LINES.replace("\n{", "\n\ufeff{").encode("utf-8-sig"),
    "markdown.md": (
        "| text | label |\n|:---|---|\n" + "".join(f"| {t} | {y or ''} |\n" for t, y in ROWS)
    ).encode(),
    "lines.jsonl": JSON_LINES.encode("utf-8-sig"),
    "lines.json": JSON_LINES.encode(),
    "rows.json": json.dumps(RECORDS, indent=1).encode(),
    "rows.jsonl": json.dumps(RECORDS).encode(),
    "wrapped.json": json.dumps({"count": 4, "tickets": RECORDS}).encode(),
    "columns.json": json.dumps(
        dict(zip(["text", "label"], zip(*ROWS, strict=True), strict=True))
    ).encode(),
    "csv.xls": CLEAN.encode(),
    "csv.json": CLEAN.encode(),
    "json.csv": json.dumps(RECORDS).encode(),
    "commas.tsv": CLEAN.encode(),
    "page.xls": pd.DataFrame(RECORDS).to_html(index=False, na_rep="").replace("None", "").encode(),
    "tabs-no-header.txt": TAB.encode(),
    "mac.csv": CLEAN.encode("mac-roman"),
    "single-quotes.csv": (
        "text;label\n"
        + TAB.replace("\t", ";").replace("I was charged twice; why", "'I was charged twice; why'")
    ).encode(),
    **{
        f"pandas-{orient}.json": pd.DataFrame(RECORDS).to_json(orient=orient).encode()
        for orient in ("columns", "index", "split", "table", "values")
    },
    "survey.csv": (
        'text,label\nWhat happened?,Topic\n"{""ImportId"":""Q1""}","{""ImportId"":""Q2""}"\n'
        + COMMA
    ).encode(),
    "survey-two-rows.csv": f"text,label\nOpen-Ended Response,Response\n{COMMA}".encode(),
    "label-studio.json": json.dumps(
        [
            {
                "data": {"text": text},
                "annotations": [{"result": [{"value": {"choices": [label]}}]}] * 2 * bool(label),
                "predictions": [{"result": [{"value": {"choices": ["guess"], "label": "guess"}}]}],
            }
            for text, label in ROWS
        ]
    ).encode(),
    "doccano.jsonl": "".join(
        json.dumps({"id": 1, "data": text, "label": [label] * bool(label)}) + "\n"
        for text, label in ROWS
    ).encode(),
    "fasttext-commas.txt": "".join(
        f"{f'__label__{y} , ' if y else ''}{t}\n" for t, y in ROWS
    ).encode(),
    "fasttext.train": "".join(f"{f'__label__{y} ' if y else ''}{t}\n" for t, y in ROWS).encode(),
}


def rows_of(path, **options):
    sheet = Reader(**options).labelled(path)
    return list(zip(sheet.texts, plain(sheet.labels, options.get("kind")), strict=True))


def saved(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("name", SAVED)
def test_each_way_of_saving_reads_as_the_clean_file_does(name, tmp_path):
    assert rows_of(saved(tmp_path / name, SAVED[name])) == ROWS


@pytest.mark.parametrize("name", ["windows.csv", "rows.json", "packed.csv.gz", "fasttext.train"])
def test_standard_input_is_known_by_its_content(name, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SAVED[name])))
    assert rows_of(Path("-")) == ROWS


@pytest.mark.parametrize("extension", ["xlsx", "ods", "parquet"])
def test_a_binary_format_is_read_whatever_its_extension(extension, tmp_path):
    frame, path = pd.DataFrame(RECORDS), tmp_path / f"a.{extension}"
    (frame.to_parquet if extension == "parquet" else frame.to_excel)(path, index=False)
    assert rows_of(path) == ROWS
    assert rows_of(path.rename(tmp_path / "misnamed.csv")) == ROWS


def test_the_keys_of_a_mapping_and_the_names_of_folders_are_labels(tmp_path):
    path = saved(tmp_path / "a.json", '{"review": ["one", "two"], "spam": ["three"]}')
    assert rows_of(path) == [("one", "review"), ("two", "review"), ("three", "spam")]
    for name in ["x/spam/1.txt", "x/ham/deep/2", "x/loose.txt", "x/.git/HEAD", "x/ham/a.png"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        saved(tmp_path / name, f"é {name[-1]}\n")
    with pytest.warns(HandfulWarning, match="a.png"):
        assert rows_of(tmp_path / "x") == [("é 2", "ham"), ("é t", None), ("é t", "spam")]


def test_plain_text_keeps_commas_and_blank_lines_in_place(tmp_path):
    path = saved(tmp_path / "a.txt", 'one, two\n\n"three\n\n')
    assert Reader().texts(path).texts == ["one, two", "", '"three']


def test_one_column_keeps_its_unquoted_commas_and_quoted_line_breaks(tmp_path):
    path = saved(tmp_path / "a.csv", 'text\none, two\n"three\r\nfour"\n')
    assert Reader().texts(path).texts == ["one, two", "three\r\nfour"]


def test_a_label_that_is_also_a_columns_name_is_not_a_header(tmp_path):
    path = saved(tmp_path / "a.csv", "Great,review\nHow?,question\nAwful,review\n")
    assert rows_of(path)[0] == ("Great", "review")


def test_what_was_inferred_is_said(tmp_path, caplog):
    with caplog.at_level("INFO", "handful"):
        for name in ("other-names.csv", "windows.csv", "no-header.csv", "title.csv"):
            rows_of(saved(tmp_path / name, SAVED[name]))
    for note in ['" MESSAGE "', "Windows-1252", "the label from column 2", "2 rows of title"]:
        assert note in caplog.text


def test_the_user_can_overrule_encoding_and_header(tmp_path):
    path = saved(tmp_path / "a.csv", "text,label\nГде моя карта,карта\n".encode("cp1251"))
    assert rows_of(path) == [("Где моя карта", "карта")]
    assert rows_of(path, hints=Hints(encoding="latin-1"))[0][1] == "êàðòà"
    assert rows_of(saved(path, "text:label\na, b:c\n"), hints=Hints(separator=":")) == [
        ("a, b", "c")
    ]
    assert read_table(saved(path, "hi,a\nho,b\n"), Hints(header_row=0)).size == 2
    assert read_table(saved(path, "x,y\na,b\n1,2\n"), Hints(header_row=2)).columns == ["a", "b"]


def test_a_chosen_sheet_is_read_with_its_numbers_and_dates(tmp_path):
    day = datetime.datetime(2026, 3, 1, 9, 30)
    data = [["Q1"], [], [None, "Body", "Category", "At"], [None, "a", 1, day], [None, 404, 2.0]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=data)
    assert rows_of(path, hints=Hints(sheet="data")) == [("a", 1), ("404", 2)]
    assert next(iter(read_table(path, Hints(sheet="Data")).rows)) == (4, ["", "a", 1, day])
    with pytest.raises(HandfulError, match="found: Notes, Data"):
        read_table(path, Hints(sheet="Sheet1"))
    mixed = workbook(path, Data=[["text", "label"], ["a", 1], ["b", "1"], ["c", "other"]])
    assert [label for _, label in rows_of(mixed)] == ["1", "1", "other"]


def test_labels_are_trimmed_and_merged_but_codes_stay_apart(tmp_path, caplog):
    labels = ["Café", " café\u200b", "Café", "CAFE\u0301", "007", "7", "NA", "To do"]
    path = saved(tmp_path / "a.csv", "text,label\n" + "".join(f"t,{y}\n" for y in labels))
    with caplog.at_level("INFO", "handful"):
        read = [label for _, label in rows_of(path, ignored=["to DO"])]
    assert read == ["Café"] * 4 + ["007", "7", "NA", None]
    assert "Merged labels" in caplog.text


def test_a_likely_typo_gets_a_warning_and_a_numbered_label_does_not(tmp_path):
    labels = ["billing", "tier 1"] * 4 + ["biling", "tier 2"]
    path = saved(
        tmp_path / "a.csv", "text,label\n" + "".join(f"{n},{y}\n" for n, y in enumerate(labels))
    )
    with pytest.warns(HandfulWarning, match='typo: "biling" for "billing"\\?'):
        task_of(work := open_work(path, Request()), work.dataset)


def test_a_cell_may_hold_several_labels_only_if_the_question_allows_it(tmp_path):
    cells = ["a; b", "b|A", '["a", "b"]', "['a', 'b']", "[]", ""]
    path = workbook(tmp_path / "a.xlsx", Data=[["text", "tags"], *(["t", cell] for cell in cells)])
    read = [label for _, label in rows_of(path, kind=AnswerKind.SEVERAL)]
    assert read == [("a", "b"), ("b", "a"), ("a", "b"), ("a", "b"), (), None]
    with pytest.raises(HandfulError, match=r"row 1: There are several labels.*multi_label=True"):
        rows_of(saved(tmp_path / "a.jsonl", '{"text": "t", "labels": ["a", "b"]}'))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b'text,label\n"open,x\n', "row 2: a quote is not closed"),
        ("a.csv", b"text,label\na,b\na,b,c\n", "row 3 has 3 cells"),
        ("a.csv", b"Message,Body,label\na,b,c\n", 'Any of "Message", "Body"'),
        ("a.csv", "text\né\n".encode() + b"caf\xe9\n", r"mixes UTF-8 .*line 3"),
        ("a.csv", b"Tell us what went wrong,Team\nx,a\ny,a\n", r"found: Tell us .*`header_row`"),
        ("a.csv", b"text,label\na,b\nHi, it broke,\nc,\n", "row 3 has 3 cells"),
        ("a.csv", b"Summary\nid,Issue,Queue\n1,a,b\n2,c,d\n", "found: id, Issue, Queue"),
        ("a.csv", b"It is late,a,Open\nIt broke,,Open\nRefund it,b,Shut\n", 'no column "label"'),
        ("a.csv", b"", "is empty"),
        ("a.csv", b"text,tags,Tags\na,b,c\n", r"2 columns called.*multi_label=True"),
        ("a.json", b'[{"text": "a", "text": "b"}]', 'has the key "text" twice'),
        ("a.json", b'[{"body": {"a": "x", "b": "y"}}]', r"found: body, body\.a, body\.b"),
        ("a.jsonl", b'{"text": "a", "labels": [0, 1, 0]}', "one-hot lists"),
        ("a.jsonl", b'{"text": "a"}\n{oops\n', "line 2 is not valid JSON"),
        ("a.json", b'[\n{"text": "a"},\n{oops}\n]', "line 3 is not valid JSON"),
        ("a.json", b'[{"text": "a"}]\n\noops', "line 3 is not valid JSON"),
        ("a.json", b"", "is empty"),
        ("a.json", b"[" * 101 + b"]" * 101, "nested over 100"),
        ("a.pdf", b"%PDF", "not a table"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0", "a PNG picture"),
        ("a.sav", b"$FL2 cut short", "cannot be read"),
        ("a.xlsx", b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        ("a.parquet", b"PAR1 cut short", "cannot be read as Parquet"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "Check that it is whole"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_is_broken_or_ambiguous_is_refused_with_its_place(name, content, message, tmp_path):
    with pytest.raises(HandfulError, match=message):
        rows_of(saved(tmp_path / name, content))


def test_an_ignored_label_that_is_absent_gets_a_warning(tmp_path):
    with pytest.warns(HandfulWarning, match="Check `ignore_label`"):
        rows_of(saved(tmp_path / "a.csv", CLEAN), ignored=["Unsorted"])


def test_a_file_that_changes_between_two_passes_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("handful.tables.source._HEAD_BYTES", 20)
    table = read_table(saved(tmp_path / "a.csv", CLEAN))
    saved(tmp_path / "a.csv", CLEAN + "another,row\n")
    with pytest.raises(HandfulError, match="changed while it was in use"):
        list(table.rows)


def test_what_is_past_a_limit_is_refused(tmp_path):
    with pytest.raises(HandfulError, match="over 10,000,000 characters"):
        rows_of(saved(tmp_path / "a.csv", "text,label\n" + "x" * (limits.CELL_CHARACTERS + 1)))
    block = gzip.compress(b"\n" * 10**7)
    with pytest.raises(HandfulError, match="more than 100 MB"):
        read_table(saved(tmp_path / "a.gz", block * 11))
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", Data=[["text"], ["a"]]))
    book.active["AU1048576"] = "oops"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(HandfulError, match=r"row 1,048,576 and column AU.*stray cell"):
        read_table(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as far:
        row = '<table:table-row table:number-rows-repeated="999999">'
        cell = '<table:table-cell table:number-columns-repeated="99" office:value="1"/>'
        far.writestr("content.xml", f"{row}{cell}</table:table-row>")
    with pytest.raises(HandfulError, match="row 999,999 and column CU"):
        read_table(tmp_path / "a.ods")
    many = "text,label\n" + "".join(f"t{number},{number}\n" for number in range(limits.LABELS + 1))
    with pytest.raises(HandfulError, match="not identifiers"):
        open_work(saved(tmp_path / "a.csv", many), Request())


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((text, "cp1252") for text in ("£5 charged", "Größe", "it’s “late”", "São João", "café")),
        ("Gdzie jest moja przesyłka, proszę", "cp1250"),
        ("我的卡还没有到", "gbk"),
        ("カードがまだ届いていません", "cp932"),
    ],
)
def test_a_legacy_encoding_is_found(text, encoding, tmp_path):
    path = saved(tmp_path / "a.csv", f'text,label\n"{text}",a\n'.encode(encoding))
    assert rows_of(path) == [(text, "a")]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("我的卡还没有到，请帮我查一下", "gbk"),
        ("لم تصل بطاقتي حتى الآن، أرجو المساعدة", "cp1256"),
        ("Die Gebühr für die Überweisung ist zu hoch", "mac-roman"),
    ],
)
def test_one_line_in_a_legacy_encoding_is_not_drowned_by_english(text, encoding, tmp_path):
    english = "The parcel came a week late and the box was open,a\n" * 40
    path = saved(tmp_path / "a.csv", f"text,label\n{english}{text},b\n".encode(encoding))
    assert rows_of(path)[-1] == (text, "b")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_encoding_is_found_in_a_large_file_whose_start_is_ascii(
    encoding, tmp_path, monkeypatch
):
    monkeypatch.setattr("handful.tables.source._HEAD_BYTES", 100)
    content = "text,label\n" + "It is late,a\n" * 30 + "José asked for a refund,b\n"
    path = saved(tmp_path / "a.csv", content.encode(encoding))
    assert rows_of(path)[-1] == ("José asked for a refund", "b")


@pytest.mark.parametrize(
    ("charset", "superset", "text"),
    [
        ("gb2312", "gbk", "朱镕基的快递"),
        ("shift_jis", "cp932", "①配送が遅い"),
        ("ks_c_5601-1987", "cp949", "똠방각하 배송"),
        ("iso-8859-1", "cp1252", "It’s €5"),
        ("windows-874", "cp874", "พัสดุ…"),
    ],
)
def test_mail_is_read_as_browsers_read_its_character_set(charset, superset, text, tmp_path):
    body = text.encode(superset)
    subject = f"=?{charset}?B?{base64.b64encode(body).decode()}?="
    head = f"Subject: {subject}\nContent-Type: text/plain; charset={charset}\n\n"
    path = saved(tmp_path / "a.eml", head.encode() + body)
    assert Reader().texts(path).texts == [f"{text}\n{text}"]


@pytest.mark.parametrize(
    ("written", "subject"),
    [
        ("Größe €5", "Größe €5"),
        ("Größe €5 =?utf-8?Q?caf=C3=A9?=", "Größe €5 café"),
        ("Re: =?utf-8?B?a?=", "Re: =?utf-8?B?a?="),
    ],
)
def test_a_subject_may_be_plain_partly_encoded_or_damaged(written, subject, tmp_path):
    path = saved(tmp_path / "a.eml", f"Subject: {written}\n\nIt is late")
    assert Reader().texts(path).texts == [f"{subject}\nIt is late"]


def test_the_paragraphs_in_a_web_tables_cell_stay_apart(tmp_path):
    cell = "Hello<p>It is <b>la</b>te</p><p>and<br>wet</p><ul><li>box<li>bag</ul>"
    path = saved(tmp_path / "a.html", f"<table><tr><th>text<tr><td>{cell}</table>")
    assert Reader().texts(path).texts == ["Hello\nIt is late\nand\nwet\nbox\nbag"]


def test_a_small_file_is_opened_once(tmp_path, monkeypatch):
    path, opened, original = saved(tmp_path / "a.csv", CLEAN), [], Path.open

    def recording_open(file, *arguments):
        opened.append(file)
        return original(file, *arguments)

    monkeypatch.setattr(Path, "open", recording_open)
    assert rows_of(path) == ROWS
    assert opened.count(path) == 1


def test_apostrophes_are_not_taken_for_quotes(tmp_path):
    path = saved(tmp_path / "a.csv", "text,label\n'tis late,a\nthe dogs',b\n'quoted',c\n")
    assert [text for text, _ in rows_of(path)] == ["'tis late", "the dogs'", "'quoted'"]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("text,Tags,Tags\nt,a,\nu,b,a\nv,,", []),
        ("text,Code 1,Code 2\nt,,a\nu,b,a\nv,,", ["code 1", "code 2"]),
        ("text,b,a\nt,0,1\nu,TRUE,x\nv,,", ["a", "b"]),
        ('text,label\nt,a\nu,"{""choices"": [""b"", ""a""]}"\nv,', []),
        ("text,label\nt,a\nu,b#a\nv,", []),
        ("__label__a t\n__label__b, __label__a u\nv", []),
    ],
)
def test_each_way_to_write_several_labels_gives_the_same_answers(content, named, tmp_path):
    read = rows_of(saved(tmp_path / "a.csv", content), kind=AnswerKind.SEVERAL, label_columns=named)
    assert read == [("t", ("a",)), ("u", ("b", "a")), ("v", None)]


def test_dotted_paths_reach_into_lists_and_a_repeated_key_keeps_both_lists(tmp_path):
    path = saved(tmp_path / "a.json", '[{"m": [{"say": "hi"}, {"say": "ho"}], "k": {"is": "a"}}]')
    assert rows_of(path, text_columns=["m[1].say"], label_columns=["k.is"]) == [("ho", "a")]
    saved(path, '{"a": ["one"], "b": ["two"], "a": ["three"]}')
    assert rows_of(path) == [("one", "a"), ("three", "a"), ("two", "b")]


def test_messages_take_their_labels_from_folders_inside_train_and_test(tmp_path):

    for name, kind, body in [("train/x", "plain", "Où ça"), ("test/y", "html", "<p>Où <b>ça</b>")]:
        message = EmailMessage()
        message["Subject"], message["From"] = "Café", "sender@example.com"
        message.set_content(body, kind, "latin-1", "base64")
        message.add_attachment("not this", filename="note.txt")
        (tmp_path / name).mkdir(parents=True)
        saved(tmp_path / name / "1.EML", bytes(message))
    assert rows_of(tmp_path) == [("Café\nOù ça", "y"), ("Café\nOù ça", "x")]


def test_a_parquet_folder_is_read_as_spark_writes_it(tmp_path):
    pd.DataFrame(RECORDS[:3]).to_parquet(tmp_path / "out", partition_cols=["label"])
    (tmp_path / "out" / "_SUCCESS").touch()
    assert sorted(rows_of(tmp_path / "out")) == sorted(ROWS[:3])


@pytest.mark.parametrize(
    "content",
    [
        "Code,Owner,Definition\nlate,Post,Not here yet\n",
        '{"late": "Not here yet"}',
        "Name\tMeaning\nlate\tNot here yet",
    ],
)
def test_a_codebook_gives_descriptions(content, tmp_path):
    assert Reader().codebook(saved(tmp_path / "a.txt", content)) == [("late", "Not here yet", "")]


def test_stray_formats_and_other_sheets_do_not_make_a_workbook_too_large(tmp_path):
    rows = [["Issue", "label", "lookup"], ["a", "#N/A", "#DIV/0!"], ["b", "x"]]
    path = workbook(tmp_path / "a.xlsx", Notes=[["Read me"], ["All about it"]], Far=[], Data=rows)
    book = openpyxl.load_workbook(path)
    book["Far"]["XFD99999"] = 1
    book["Data"]["XFD1"].fill = openpyxl.styles.PatternFill("solid", "FF0000")
    book["Data"].row_dimensions[900_000].height = 40
    book.save(path)
    sheet = Reader(remembered=["issue"]).labelled(path)
    assert (sheet.texts, plain(sheet.labels)) == (["a", "b"], [None, "x"])
    assert next(iter(sheet.table.rows)).cells == rows[1]


def test_json_on_one_line_is_not_held_to_a_lines_limit(tmp_path, monkeypatch):
    for module in ("decoding", "formats.json_rows"):
        monkeypatch.setattr(f"handful.tables.{module}.LINE_CHARACTERS", 100)
    assert rows_of(saved(tmp_path / "a.json", json.dumps(RECORDS))) == ROWS


def test_merged_cells_of_a_web_table_shift_no_other(tmp_path):
    page = """<table><tr><th>team<th>text<th>label<th>owner
    <tr><td rowspan=2>north<td>late<td>delivery<td>kim
    <tr><td>charged twice<td>billing<td>kim
    <tr><td>south<td colspan=2>hello<td>lee</table>"""
    assert [row.cells for row in read_table(saved(tmp_path / "a.xls", page)).rows] == [
        ["north", "late", "delivery", "kim"],
        ["north", "charged twice", "billing", "kim"],
        ["south", "hello", "", "lee"],
    ]


@pytest.mark.parametrize("hints", [Hints(header_row=10**20), Hints(encoding="idna")])
def test_an_absurd_layout_gets_a_clear_error(hints, tmp_path):
    (path := tmp_path / "a.csv").write_text(COMMA, "utf-8")
    with pytest.raises(HandfulError, match=r"header_row|no encoding"):
        read_table(path, hints)
