"""How large an input may be. Each limit is far above real use; docs/files.md lists them."""

from handful.core.errors import HandfulError

CELL_CHARACTERS = 10_000_000
LINE_CHARACTERS = 50_000_000
COLUMNS = 16_384
LABELS = 10_000
JSON_DEPTH = 100
WORKBOOK_CELLS = 50_000_000
WHOLE_FILE_BYTES = 1_000_000_000  # For the formats that are held in memory: JSON and workbooks.

_EXPANDED_BYTES = 20_000_000_000
# Text packs about four to one. A file may pass this ratio only while it is small.
_RATIO, _SMALL_BYTES = 200, 100_000_000


def check_unpacked_size(name: str, packed: int, expanded: int, most: int = _EXPANDED_BYTES) -> None:
    """Refuse a compressed file that would expand to too many bytes for its `packed` size."""
    limit = min(most, max(_SMALL_BYTES, _RATIO * packed))
    if expanded > limit:
        raise HandfulError(
            f"{name} holds more than {limit // 10**6:,} MB, which is the limit for a file of its "
            "kind and size. If it is sound, save it as plain CSV or JSON Lines."
        )
