"""`handful cache`"""

from typing import Annotated

from typer import Option

from handful.core.errors import counted
from handful.core.printable import printable
from handful.encoders.cache import VectorCache


def cache(clear: Annotated[bool, Option("--clear", help="Delete every vector.")] = False) -> None:
    """Show or clear the cache of text vectors."""
    vectors = VectorCache()
    if clear:
        vectors.clear()
    size = vectors.file.stat().st_size if vectors.file.exists() else 0
    print(
        f"{printable(vectors.file)}: vectors of {counted(vectors.count(), 'text')}, in "
        f"{size / 10**6:,.0f} MB of at most {vectors.most_bytes // 10**6:,}."
    )
