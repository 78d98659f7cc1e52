"""Background knowledge: labelled texts of another task, cut down to a few examples a label."""

from collections import defaultdict
from collections.abc import Iterable

from handful.core.labels import Label


def chunks(text: str, size: int) -> list[str]:
    """Cut a text into runs of `size` words. A short last run is dropped, unless it is alone."""
    words = text.split()
    return [" ".join(words[at : at + size]) for at in range(0, max(1, len(words) - size + 1), size)]


def chunked_labels(rows: Iterable[tuple[Label, str]], size: int) -> list[list[str]]:
    """Return the chunks of each label's texts, in the order of the rows.

    The labels' names are left out, so that none is taken for the user's label of the same name.
    """
    groups: dict[Label, list[str]] = defaultdict(list)
    for label, text in rows:
        groups[label] += chunks(text, size)
    return list(groups.values())
