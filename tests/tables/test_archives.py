"""Packed tables are read, and other files are refused by their proper names."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import openpyxl
import pytest

from handful import HandfulError
from handful.tables.files import read_table
from handful.tables.formats.workbook import sheet_names

CSV = b"Anliegen,Team\nlate,post\nlost,post\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for line in CSV.decode().splitlines():
        book.active.append(line.split(","))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def with_password(packed):
    """Set the flag that marks a zip archive's first file as encrypted."""
    flags = packed.index(b"PK\x01\x02") + 8
    return packed[:flags] + b"\x01" + packed[flags + 1 :]


PACKED = {
    "one.zip": zipped({"answers.csv": CSV}),
    "mac.zip": zipped({"out/": "", "out/A.CSV": CSV, "__MACOSX/out/._A.CSV": "\0"}),
    "readme.zip": zipped({"README.txt": "About", "answers.csv": CSV}),
    "workbook.zip": zipped({"answers.xlsx": workbook()}),
    "twice.zip": zipped({"answers.csv.gz": gzip.compress(CSV)}),
    "a.tgz": tarred({"out/answers.csv": CSV}),
    "a.csv.bz2": bz2.compress(CSV),
    "a.csv.xz": lzma.compress(CSV),
    "a.xlsx.gz": gzip.compress(workbook()),
}
REFUSED = {
    "two.zip": (zipped({"may.csv": CSV, "june.csv": CSV}), "holds may.csv, june.csv. Unpack"),
    "two.tgz": (tarred({"a/1.txt": b"x", "b/2.txt": b"y"}), "holds a/1.txt, b/2.txt. Unpack"),
    "none.zip": (zipped({}), "holds no files"),
    "locked.zip": (with_password(zipped({"a.csv": CSV})), "a.csv in .* has a password"),
    "cut.zip": (zipped({"a.csv": CSV})[:40], "Check that it is whole"),
    "cut.csv.xz": (lzma.compress(CSV)[:-20], "Check that it is whole"),
    "deep.zip": (zipped({"a": zipped({"b": zipped({"c": zipped({"d": CSV})})})}), "over 3 times"),
    "a.docx": (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "a Word document"),
    "a.pptx": (zipped({"[Content_Types].xml": "", "ppt/presentation.xml": ""}), "a PowerPoint"),
    "a.odt": (
        zipped({"mimetype": "application/vnd.oasis.opendocument.text"}, zipfile.ZIP_STORED),
        "an OpenDocument",
    ),
    "a.numbers": (zipped({"Index/Document.iwa": "", "preview.jpg": ""}), "Apple's Numbers"),
    "a.doc": (b"\xd0\xcf\x11\xe0" + "WordDocument".encode("utf-16-le"), "a Word document"),
    "report.zip": (zipped({"report.pdf": "%PDF-1.7"}), "a PDF document"),
    "a.7z": (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive"),
    "nlu.yml": (b'version: "3.1"\nnlu:\n- intent: greet\n  examples: |\n    - hi\n', "Rasa's"),
    "nlu.md": (b"## intent:greet\n- hi\n", "Rasa's"),
    "a.yaml": (b"- text: late\n  label: post\n", "a YAML file"),
    "a.txt": (b'<?xml version="1.0"?><rows/>', "an XML file"),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_table_is_read(name, tmp_path):
    (tmp_path / name).write_bytes(PACKED[name])
    table = read_table(tmp_path / name)
    assert [*table.lines()] == [["Anliegen", "Team"], ["late", "post"], ["lost", "post"]]


def test_a_packed_workbook_lists_its_sheets(tmp_path):
    (tmp_path / "a.zip").write_bytes(PACKED["workbook.zip"])
    assert sheet_names(tmp_path / "a.zip") == ["Sheet"]


@pytest.mark.parametrize("name", REFUSED)
def test_another_file_is_refused_for_what_it_is(name, tmp_path):
    content, message = REFUSED[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(HandfulError, match=message):
        read_table(tmp_path / name)


def test_an_archive_past_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    (tmp_path / "a.zip").write_bytes(zipped({"a.csv": bytes(101 * 10**6)}))
    monkeypatch.delattr("handful.tables.source.Source._copy")
    with pytest.raises(HandfulError, match="more than 100 MB"):
        read_table(tmp_path / "a.zip")
