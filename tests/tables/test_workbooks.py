"""The user's own workbook comes back, whichever program wrote it."""

import io
import re
import shutil
import subprocess
import zipfile
from dataclasses import replace
from itertools import chain
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter
from tiny import read_csv, tiny_rows, write_csv

from handful.tables import writing
from handful.tables.files import read_table
from handful.tables.formats.xlsx_layout import setup_in
from handful.tables.names import OWN_NAMES

MODEL = Path(__file__).parents[1] / "storage" / "models" / "v1-instant"
ROWS = [*zip(*tiny_rows(2), strict=True), ("keel oar mast", None), (None, None), ("=tin", None)]
PICTURE = Path(__file__).parents[2] / "docs" / "pictures" / "report.png"


def converted(path, ending):
    """Have LibreOffice open a file and save it in another format, and return the new path."""
    assert shutil.which("soffice"), "These tests need LibreOffice: apt-get install libreoffice-calc"
    arguments = [f"-env:UserInstallation={(path.parent / 'profile').as_uri()}", "--headless"]
    folder = path.parent / "converted"
    subprocess.run(
        ["soffice", *arguments, "--convert-to", ending, "--outdir", folder, path], check=True
    )
    return folder / f"{path.stem}.{ending}"


def write_rich(path):
    """Write a workbook with a title, a table, formulas, a note, a picture and a chart."""
    with xlsxwriter.Workbook(path) as book:
        sheet, totals = book.add_worksheet("Tickets"), book.add_worksheet("Totals")
        sheet.write("A1", "March export")
        headings = [{"header": name} for name in ("text", "label", "length")]
        sheet.add_table(1, 0, len(ROWS) + 1, 2, {"columns": headings})
        for down, (text, label) in enumerate(ROWS, start=2):
            if text:
                sheet.write_string(down, 0, text, book.add_format({"bg_color": "#FFFF00"}))
                sheet.write(down, 1, label)
                sheet.write_formula(down, 2, f"=LEN(A{down + 1})", None, len(text))
        sheet.set_column("A:A", 55)
        sheet.set_column("D:XFD", None, None, {"hidden": True})
        sheet.write_comment("A3", "Checked")
        totals.write_url("A1", "https://example.com")
        totals.write_formula("A2", "=SUM(Tickets!C:C)", None, 99)
        totals.insert_image("C1", PICTURE)
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Tickets!$C$3:$C$8"})
        totals.insert_chart("A5", chart)
        if path.suffix == ".xlsm":
            book.add_vba_project(io.BytesIO(b"the macros"), is_stream=True)
    return path


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("writer", ["xlsxwriter", "openpyxl", "libreoffice"])
def test_only_our_columns_are_added(writer, handful, tmp_path):
    path = write_rich(tmp_path / "a.xlsx")
    if writer == "openpyxl":
        openpyxl.load_workbook(path).save(path)
    path = converted(path, "xlsx") if writer == "libreoffice" else path
    assert handful("classify", path, "-o", "out.xlsx", "--encoder", MODEL).status == 0
    before, after = parts(path), parts("out.xlsx")
    changed = {name for name in {*before, *after} if before.get(name) != after.get(name)}
    assert changed == {"xl/worksheets/sheet1.xml", "xl/styles.xml", "xl/tables/table1.xml"}

    for values in (False, True):
        old, new = (openpyxl.load_workbook(p, data_only=values).active for p in (path, "out.xlsx"))
        for cell in chain(*old.iter_rows(max_col=3)):
            assert (new[cell.coordinate].value, new[cell.coordinate].fill.fgColor) == (
                cell.value,
                cell.fill.fgColor,
            )
    assert [cell.value for cell in new[2]] == ["text", "label", "length", *OWN_NAMES, "handful_row"]
    assert [(new[f"D{n}"].value, new[f"F{n}"].value) for n in (9, 10)] == [
        ("boat", "model"),
        (None, None),
    ]
    (table,), (rule,) = new.tables.values(), new.data_validations.dataValidation
    assert (table.ref, table.autoFilter.ref, table.column_names[3]) == (
        "A2:G11",
        "A2:G11",
        "prediction",
    )
    assert (rule.formula1, rule.showErrorMessage, "B9" in rule) == (
        '"boat,fruit,metal"',
        False,
        True,
    )
    assert not new.column_dimensions["E"].hidden
    assert "keel oar mast,,13,boat" in converted(tmp_path / "out.xlsx", "csv").read_text()


@pytest.mark.parametrize("source", ["a.xlsx", "a.csv"])
def test_the_label_column_is_text_so_that_a_label_never_becomes_a_date(source, handful, tmp_path):
    rows = [["text", "label", "age"], ["oar keel", "1-2", 3], ["pear", "3-5", 4], ["mast", None, 5]]
    write_csv(tmp_path / "a.csv", rows)
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.active["B4"].font = openpyxl.styles.Font(italic=True)
    book.active.column_dimensions["B"].width = 33
    book.save("a.xlsx")
    assert handful("classify", source, "-o", "b.xlsx", "--encoder", MODEL).status == 0
    sheet = openpyxl.load_workbook("b.xlsx").active
    assert [sheet[at].number_format for at in ("B2", "B3", "C2")] == ["@", "@", "General"]
    assert sheet.column_dimensions["B"].number_format == "@"
    if source == "a.xlsx":
        assert (sheet["B4"].number_format, sheet["B4"].font.italic) == ("@", True)
        assert sheet.column_dimensions["B"].width == 33
    styles = parts("b.xlsx")["xl/styles.xml"]
    assert handful("classify", "b.xlsx", "-o", "b.xlsx", "--encoder", MODEL).status == 0
    assert parts("b.xlsx")["xl/styles.xml"] == styles


def test_macros_stay_where_the_name_allows_them(handful, tmp_path):
    path = write_rich(tmp_path / "a.xlsm")
    handful("classify", path, "-o", path, "--encoder", MODEL)
    assert parts(path)["xl/vbaProject.bin"] == b"the macros"
    assert "write an .xlsm" in handful("classify", path, "-o", "b.xlsx", "--encoder", MODEL).err
    assert "xl/vbaProject.bin" not in parts("b.xlsx")
    assert b"macroEnabled" not in parts("b.xlsx")["[Content_Types].xml"]


def test_many_or_awkward_labels_are_listed_apart_and_stay_text(handful, tmp_path):
    book, labels = openpyxl.Workbook(), ["=1+1", 'a, "b" <c>', *(f"label {n}" for n in range(40))]
    book.active.append(["text", "label"])
    for number, label in enumerate(labels, start=2):
        book.active.append([f"zinc {'oar ' * (number % 7)} {'plum ' * (number // 7)}", label])
        book.active[f"B{number}"].data_type = "s"
    book.active.auto_filter.ref = "A1:B43"
    book.save("a.xlsx")
    for more in (["--top-k", 2], []):
        assert handful("classify", "a.xlsx", "-o", "a.xlsx", "--encoder", MODEL, *more).status == 0
    book = openpyxl.load_workbook("a.xlsx")
    (rule,), hidden = book.active.data_validations.dataValidation, book["Handful labels"]
    assert (rule.formula1, hidden.sheet_state) == ("'Handful labels'!$A$2:$AP$2", "hidden")
    assert {cell.value for cell in hidden[2]} == {*labels}
    with zipfile.ZipFile("a.xlsx") as package:  # some readers know no other prefix
        assert b' r:id="handful"' in package.read("xl/workbook.xml")
    assert (book.active["C2"].data_type, book.active.auto_filter.ref) == ("s", "A1:H43")
    assert read_csv(converted(tmp_path / "a.xlsx", "csv"))[0]["prediction"] == "=1+1"


def test_another_workbook_is_never_written_over(handful, tmp_path):
    before = write_rich(tmp_path / "b.xlsx").read_bytes()
    ended = handful("predict", MODEL, write_rich(tmp_path / "a.xlsx"), "-o", "b.xlsx")
    assert (ended.status, (tmp_path / "b.xlsx").read_bytes()) == (2, before)


def rewrite(path, part, edit):
    contents = parts(path)
    contents[part] = edit(contents[part].decode()).encode()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)


def write_excel_table(path, **options):
    with xlsxwriter.Workbook(path) as book:
        rows = [[at, *row] for at, row in enumerate(ROWS[:7])]
        columns = [{"header": name, "total_function": "count"} for name in ("id", "text", "label")]
        last = len(rows) + bool(options.get("total_row"))
        book.add_worksheet().add_table(0, 0, last, 2, {"data": rows, "columns": columns, **options})
    return path


def test_a_table_survives_three_rounds_of_typing_and_saving_in_libreoffice(handful, tmp_path):
    path = write_excel_table(tmp_path / "a.xlsx", total_row=True)
    for label in ("boat", "late, lost", "third"):
        ended = handful("classify", path, "-o", path, "--encoder", MODEL)
        assert (ended.status, "Wrote 7 rows" in ended.err) == (0, True)
        book = openpyxl.load_workbook(path)
        (rule,) = book.active.data_validations.dataValidation
        assert (str(rule.sqref)[:3], book.active.tables["Table1"].ref) == ("C2:", "A1:G9")
        book.active["C8"] = label
        book.save(path)
        converted(path, "xlsx").replace(path)
    handful("classify", path, "-o", "out.csv", "--encoder", MODEL)
    assert [read_csv(Path("out.csv"))[-1][name] for name in OWN_NAMES] == ["third", "1.0", "given"]


def test_a_drop_down_that_excel_moved_is_replaced_where_it_stands(handful, tmp_path):
    path, part = write_excel_table(tmp_path / "a.xlsx"), "xl/worksheets/sheet1.xml"
    arguments = ["classify", path, "-o", path, "--encoder", MODEL, "--labels", '"late, lost"']
    handful(*arguments)
    office = "http://schemas.microsoft.com/office"
    moved = (
        '<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}" '
        f'xmlns:x14="{office}/spreadsheetml/2009/9/main"><x14:dataValidations count="1" '
        f'xmlns:xm="{office}/excel/2006/main"><x14:dataValidation type="list" allowBlank="1" '
        "promptTitle=\"Handful\"><x14:formula1><xm:f>'Handful labels'!$A$3:$D$3</xm:f>"
        "</x14:formula1><xm:sqref>C2:C1048576</xm:sqref></x14:dataValidation>"
        "</x14:dataValidations></ext></extLst></worksheet>"
    )
    rules = re.compile("<dataValidations.*</dataValidations>")
    rewrite(path, part, lambda xml: rules.sub("", xml).replace("</worksheet>", moved))
    assert handful(*arguments, "--labels", "fifth").status == 0
    formulas = re.findall(rb"<xm:f>(.*?)</xm:f>", parts(path)[part])
    count = sum(bool(cell.value) for cell in openpyxl.load_workbook(path)["Handful labels"][3])
    assert (formulas, count) == ([b"'Handful labels'!$A$3:$F$3"], 6)
    assert b"<dataValidation" not in parts(path)[part]


@pytest.mark.parametrize("layout", ["query", "cell beside"])
def test_where_sorting_would_part_the_rows_a_new_workbook_is_written(layout, handful, tmp_path):
    path = write_excel_table(tmp_path / "a.xlsx")
    if layout == "query":
        linked = 'tableType="queryTable" displayName'
        rewrite(path, "xl/tables/table1.xml", lambda xml: xml.replace("displayName", linked))
    else:
        book = openpyxl.load_workbook(path)
        book.active["E2"] = "Ask about this"
        book.save(path)
    assert "would be lost" in handful("classify", path, "-o", path, "--encoder", MODEL).err
    assert "part labels" in handful("classify", path, "-o", "out.xlsx", "--encoder", MODEL).err
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (len(sheet.tables), sheet.auto_filter.ref) == (0, None if layout == "query" else "A1:I8")


def test_a_protected_sheet_lets_labels_be_typed(handful, tmp_path):
    book = openpyxl.load_workbook(path := write_excel_table(tmp_path / "a.xlsx"))
    book.active.protection.enable()
    book.save(path)
    for _ in range(2):
        handful("classify", path, "-o", path, "--encoder", MODEL)
    xml = parts(converted(path, "xlsx"))["xl/worksheets/sheet1.xml"]
    assert re.findall(rb'<protectedRange [^>]*sqref="([^"]*)', xml) == [b"C2:C1048576"]
    assert b'<sheetProtection sheet="true"' in xml


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["region", "text"])
        sheet.merge_range("A2:A3", "North")
        sheet.write_column("B2", ["one", "two", "three"])
    assert [row.cells[0] for row in read_table(tmp_path / "a.xlsx").rows] == ["North", "North", ""]


def test_a_long_setup_is_read_beside_the_most_labels_and_after_another_program_saves(tmp_path):
    table, setup = read_table(write_excel_table(tmp_path / "a.xlsx")), "<é>" * 20_000
    choices = {2: [f"label {number}" for number in range(10_000)]}
    path = tmp_path / "b.xlsx"
    writing.write_table(replace(table, setup=setup, choices=choices), path, "xlsx")
    assert setup_in(read_table(path)) == setup
    assert setup_in(read_table(converted(path, "xlsx"))) == setup
