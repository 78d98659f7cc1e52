import json

import openpyxl
import pytest
from tiny import plain

from handful import HandfulError, HandfulWarning
from handful.core.codebook import Codebook
from handful.tables.reader import Reader

DESCRIBED = {"Billing": "Charges and refunds", "Delivery": "Late or lost parcels"}
ROWS = "1,Billing,Charges and refunds\n2,Delivery,Late or lost parcels\n"
SAVED = {
    "plain.csv": f"Code,Label,Definition\n{ROWS}",
    "value.csv": f"Value,Value label,When to use\n{ROWS}",
    "german.csv": f"Nr.,Kategorie,Beschreibung\n{ROWS}".replace(",", ";"),
    "numbered-label.csv": f"label,name,description\n{ROWS}",
    "other-headings.csv": f"Ref,Bucket,Guidance\n{ROWS}",
    "no-header.csv": ROWS,
    "titled.csv": f"Code frame for March\n\nID,Theme,Notes\n{ROWS}",
    "prefixed.csv": f"Code #,Code Name,Code Definition\n{ROWS}".replace("1,", "1.00,"),
    "listed.txt": "v2\n(1) Billing (Charges and refunds)\n(2) Delivery\n  Late or lost parcels",
    "after.txt": "Billing (1): Charges and refunds\nDelivery (2): Late or lost parcels",
    "markdown.md": "| Code | Label | Definition |\n|--|--|--|\n"
    + ROWS.replace(",", " | ").replace("1", "| 1").replace("2", "| 2").replace("\n", " |\n"),
    "wrapped.json": json.dumps(
        {
            "version": 2,
            "labels": [
                dict(zip(["code", "name", "description"], row.split(","), strict=True))
                for row in ROWS.splitlines()
            ],
        }
    ),
    "typed.yml": "1 Billing: Charges and refunds\n2 Delivery: Late or lost parcels\n",
    "typed.txt": "1. Billing: Charges and refunds\n02 = Delivery - Late or lost parcels\n",
}
SHEET = "text,label\na,1\nb,02\nc,billing\nd,2 - Delivery\ne,1.0\nf,\n"


def descriptions_in(path):
    return {entry.label: entry.description for entry in Reader().codebook(path)}


def labels_of(sheet, codebook):
    reader = Reader().with_codes(Codebook().with_entries(Reader().codebook(codebook)))
    return [label and label.title() for label in plain(reader.labelled(sheet).labels)]


@pytest.mark.parametrize("name", SAVED)
def test_a_sheets_codes_are_read_as_their_names(name, tmp_path):
    (tmp_path / name).write_text(SAVED[name])
    (tmp_path / "sheet.csv").write_text(SHEET)
    assert descriptions_in(tmp_path / name) == DESCRIBED
    read = labels_of(tmp_path / "sheet.csv", tmp_path / name)
    assert read == ["Billing", "Delivery", "Billing", "Delivery", "Billing", None]


@pytest.mark.parametrize(("title", "place"), [("Codes", 0), ("Sheet2", 1)])
def test_a_codebook_is_found_in_the_same_workbook(title, place, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    data, codes = book.active, book.create_sheet(title, place)
    for row in [("Comment", "Label"), ("a", 1), ("b", 2)]:
        data.append(row)
    codes.append(["Code", "Label", "Description"])
    for at, row in enumerate(DESCRIBED.items(), 1):
        codes.append([at, *row])
    book.save(path)
    assert labels_of(path, path) == ["Billing", "Delivery"]


def test_a_model_remembers_the_codes(handful, tmp_path, tiny_encoder):
    (tmp_path / "codes.csv").write_text("Code,Label\n1,fruit\n2,metal\n")
    (tmp_path / "a.csv").write_text("text,Code\npear plum,1\nzinc tin,2\n")
    handful("fit", "a.csv", "-o", "m", "--descriptions", "codes.csv", "--encoder", tiny_encoder)
    assert "2 labels" in handful("update", "m", "--rename", "fruit", "food").err
    assert "2 labels" in handful("update", "m", "--add", "a.csv").err
    assert json.loads(handful("evaluate", "m", "a.csv", "--json").out)["accuracy"] == 1
    (tmp_path / "codes.csv").write_text("Label\nfruit\nmetal\n")
    how = ["--descriptions", "codes.csv", "--label-column", "Code"]
    assert 'a column "Code"' in handful("count", "a.csv", *how).err


@pytest.mark.parametrize(
    "saved",
    [
        "Category,Code,Definition\nOrders,late,A\nOrders,lost,B\n",
        "Label,Parent,Description\nlate,Orders,A\nlost,Orders,B\n",
        "label,description\nOrders > late,A\nOrders > lost,B\n",
        "Theme,Subtheme,Definition\nOrders,late,A\n,lost,B\n",
        "Parent,Label,Description\nOrders,late,A\n,lost,B\nMoney,fee,\n,tax,\n",
        "Label,Parent,Description\nOther,,\nfee,Money,\nlate,Orders,A\nlost,,B\ntax,Law,\nfine,,\n",
        "Group,Code,Description\nOrders,,\n,late,A\n,lost,B\n",
        "Theme,Code,Description\nOrders,wet,\n,late,A\nMoney,fee,\nOrders,odd,\n,lost,B\n",
        "Level 1,Level 2,Description\nOrders,late,A\n,lost,B\n",
        '{"Orders": {"late": "A", "lost": "B"}, "Money": {"fee": ""}}',
        "Code,Label,Parent,Definition\n1,Orders,,\n11,late,1,A\n12,lost,1,B\n",
    ],
)
def test_a_child_comes_with_its_parent(saved, tmp_path):
    (tmp_path / "a.csv").write_text(saved)
    (tmp_path / "sheet.csv").write_text("text,label\na,LATE\nb,Orders > lost\n")
    described = {label: text for label, text in descriptions_in(tmp_path / "a.csv").items() if text}
    assert described == {"Orders > late": "A", "Orders > lost": "B"}
    assert labels_of(tmp_path / "sheet.csv", tmp_path / "a.csv") == [
        "Orders > Late",
        "Orders > Lost",
    ]


@pytest.mark.parametrize(
    ("name", "saved", "entries"),
    [
        ("a.md", "# Topics\n\n- **late**: A\n- **lost**\n", [("late", "A", ""), ("lost", "", "")]),
        ("a.yml", '---\n# Topics\nlate: "A"\n', [("late", "A", "")]),
        ("a.txt", "late, lost\n", [("late", "", ""), ("lost", "", "")]),
        ("a.json", '{"late": 0, "lost": 1}', [("late", "", "0"), ("lost", "", "1")]),
        ("a.json", '{"came late": {"description": "A"}}', [("came late", "A", "")]),
    ],
)
def test_labels_may_be_listed_in_markdown_yaml_json_or_one_line(name, saved, entries, tmp_path):
    (tmp_path / name).write_text(saved)
    assert Reader().codebook(tmp_path / name) == entries


@pytest.mark.parametrize("mark", ["- ", "  * ", "    "])
def test_an_outline_gives_parents(mark, tmp_path):
    outline = f"Orders:\n{mark}late: A\n{mark}lost\nMoney\n{mark}fee\nOther\n"
    (tmp_path / "a.txt").write_text(outline)
    read = descriptions_in(tmp_path / "a.txt")
    assert read == {"Orders > late": "A", "Orders > lost": "", "Money > fee": "", "Other": ""}


@pytest.mark.parametrize(
    "saved",
    [
        "Label,Parent\nOrders,\nlate,Orders\nOther,\n",
        "Label,Parent\nlate,Orders\nfee,Money\nOther,\n",
        "Label,Parent\nlate,Orders\nlost,Orders\nOther,\n",
    ],
)
def test_an_empty_parent_is_the_top_level_where_the_others_are_filled_in(saved, tmp_path):
    (tmp_path / "a.csv").write_text(saved)
    assert {"Orders > late", "Other"} <= {*descriptions_in(tmp_path / "a.csv")}


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("text,label", "{text},{topic}"),
        ("id,text,label", "{at},{text},{some}"),
        ("id,description,category", "{at},{text},{topic}"),
        ("id,comment", "R{at},{text}"),
        ("text,site", "{text},{topic}"),
        ("Anliegen", "{text}"),
        ("text,label", "{text},"),
    ],
)
def test_a_sheet_of_texts_is_no_codebook(header, line, tmp_path):
    rows = [
        {"at": at, "text": f"my parcel came {at} days too late", "topic": "ab"[at % 2]}
        for at in range(30)
    ]
    lines = [line.format(**row, some=row["topic"] * (row["at"] < 6)) for row in rows]
    (tmp_path / "a.csv").write_text("\n".join([header, *lines]))
    with pytest.raises(HandfulError, match=r"a sheet of texts, and not a codebook\?"):
        descriptions_in(tmp_path / "a.csv")


@pytest.mark.parametrize("header", ["label,description", "Code,Comment", "id,definition"])
def test_a_long_codebook_with_wordy_names_is_not_taken_for_texts(header, tmp_path):
    name = "{}" if header.startswith("id") else "Waited for more than {} days"
    lines = [f"{name.format(at)},The parcel was {at} days late" for at in range(40)]
    (tmp_path / "a.csv").write_text("\n".join([header, *lines]))
    assert len(descriptions_in(tmp_path / "a.csv")) == 40


def test_an_unknown_code_gets_a_warning_and_a_repeated_code_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("Code,Label\n1,Billing\n3,Login\n")
    (tmp_path / "sheet.csv").write_text("text,label\na,1\nb,99\n")
    with pytest.warns(HandfulWarning, match="lacks: 99"):
        assert labels_of(tmp_path / "sheet.csv", tmp_path / "a.csv") == ["Billing", "99"]
    (tmp_path / "a.csv").write_text("Code,Label\n1,Billing\n01,Login\n")
    with pytest.raises(HandfulError, match="both Billing and Login"):
        descriptions_in(tmp_path / "a.csv")


@pytest.mark.parametrize("name", ["\u200b", "\0"])
def test_a_name_that_cannot_be_seen_is_refused(name):
    with pytest.raises(HandfulError, match="no visible character"):
        Codebook().spell(name)
