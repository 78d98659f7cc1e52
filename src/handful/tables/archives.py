"""Opening compressed files (gzip, bzip2, xz), and zip or tar archives that hold one table."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from handful.core.errors import HandfulError, listed

ZIP = b"PK\x03\x04"
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)

_EMPTY_ZIP = b"PK\x05\x06"
_COMPRESSIONS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
_TAR_MARK = re.compile(rb"(?s).{257}ustar(\0|  \0)")
# Workbooks and documents are zip files too, and have one of these parts.
_OFFICE_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype", "content.xml"}
_TABLE_NAME = re.compile(r"(?i).*\.([ct]sv|jsonl?|ndjson|xls[xmb]?|ods|parquet|sav|dta)(\.gz)?")


class Packed(NamedTuple):
    name: str
    stream: Any
    size: int = 0  # in bytes once unpacked, or 0 if the archive does not say


@contextmanager
def open_packed(path: Path, head: bytes, inner_name: str, name: str) -> Iterator[Packed | None]:
    """Open the file inside the one at `path`, or yield None if that is not packed.

    `inner_name` is the packed file's own name, and `name` is what messages call it.
    """
    opener = next((each for start, each in _COMPRESSIONS.items() if re.match(start, head)), None)
    if opener:
        with opener(path) as stream:
            yield Packed(re.sub(r"(?i)\.(gz|gzip|bz2|xz)$", "", inner_name), stream)
    elif _TAR_MARK.match(head):
        with tarfile.open(path, "r:") as tar:
            members = {member.name: member for member in tar if member.isfile()}
            member = members[_only_table(members, name)]
            yield Packed(member.name, tar.extractfile(member), member.size)
    elif head.startswith((ZIP, _EMPTY_ZIP)) and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            is_office_file = not _OFFICE_PARTS.isdisjoint(archive.namelist())
            yield None if is_office_file else _open_zipped(archive, name)
    elif head.startswith(ZIP) and inner_name.lower().endswith(".zip"):
        raise zipfile.BadZipFile("the archive's end is missing")
    else:
        yield None


def _open_zipped(archive: zipfile.ZipFile, name: str) -> Packed:
    files = [each.filename for each in archive.infolist() if not each.filename.endswith("/")]
    if "Index/Document.iwa" in files:
        raise HandfulError(
            f"{name} is a file of Apple's Numbers, Pages or Keynote. Export it as Excel or CSV."
        )
    member = archive.getinfo(_only_table(files, name))
    try:
        return Packed(member.filename, archive.open(member), member.file_size)
    except RuntimeError as error:
        raise HandfulError(
            f"{member.filename} in {name} has a password, or is packed in a rare way. Unpack it, "
            "and give that file."
        ) from error


def _only_table(files: Collection[str], name: str) -> str:
    """Return the name of an archive's only file, or of its only table among other files."""
    visible = [
        file
        for file in files
        if not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(file).parts)
    ]
    tables = [*filter(_TABLE_NAME.fullmatch, visible)] or visible
    if len(tables) != 1:
        raise HandfulError(
            f"{name} is an archive that holds {listed(visible) or 'no files'}. Unpack it, and give "
            "the one table, or the folder of texts, that you want."
        )
    return tables[0]
