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
    found = labels_of(tmp_path / "sheet.csv", tmp_path / name)
    assert found == ["Billing", "Delivery", "Billing", "Delivery", "Billing", None]


@pytest.mark.parametrize(("title", "place"), [("Codes", 0), ("Sheet2", 1)])
def test_a_codebook_in_the_same_workbook(title, place, tmp_path):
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


def test_codes_that_are_missing_or_stand_twice(tmp_path):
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
