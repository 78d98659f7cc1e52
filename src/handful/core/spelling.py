"""Labels as people type them into cells."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from difflib import get_close_matches

from handful.core.answers import Answer, each_label, map_labels
from handful.core.errors import listed, option, quoted
from handful.core.labels import Label, child_of, label_text
from handful.core.notices import note, warn

CODED = re.compile(r"\(?(\d+(?:\.\d+)*)\s*[-–=:.)]?\s+(\D.*)|(\d+)[=:](\D.*)", re.DOTALL)
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
# A label used this seldom, beside a near twin used this many times as often, is likely a slip.
_RARE, _TIMES_COMMONER, _LIKENESS = 2, 3, 0.82


def trimmed(label: str) -> str:
    return _INVISIBLE.sub("", label).strip()


def spelling_key(label: Label) -> str:
    """Equal for spellings that differ only in case, Unicode form or the kind of space, and for 1
    and the 1.0 that pandas makes of it."""
    key = " ".join(unicodedata.normalize("NFKC", label_text(label)).casefold().split())
    return key[:-2] if key.endswith(".0") and key[:-2].lstrip("-").isdecimal() else key


def code_key(code: Label) -> str:
    """Equal for 1, "01" and "1 - Billing"."""
    key = spelling_key(code)
    key = match[1] or match[3] if (match := CODED.fullmatch(key)) else key
    return match[1] if (match := re.fullmatch(r"0*(\d+)(\.00+)?", key)) else key


def tidy_answers(answers: Sequence[Answer | None], typed: bool) -> list[Answer | None]:
    """A column of labels, with one type and one spelling for each."""
    labels = [label for answer in answers for label in each_label(answer)]
    kinds = set(map(type, labels))
    # A spreadsheet makes a number of whatever looks like one, and pandas makes a float of that.
    if kinds <= {int, float} and all(label == int(label) for label in labels):
        answers = [map_labels(int, answer) for answer in answers]
    elif len(kinds) > 1 and not typed:
        answers = [map_labels(label_text, answer) for answer in answers]
    usual = _usual_spellings(label for answer in answers for label in each_label(answer))
    return [map_labels(lambda label: usual.get(label, label), answer) for answer in answers]


def _usual_spellings(labels: Iterable[Label]) -> dict[Label, Label]:
    """From each spelling to the commonest of its kind."""
    counts = Counter(label for label in labels if isinstance(label, str))
    kinds = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label.swapcase())):
        kinds[spelling_key(label)].append(label)
    if merged := [" = ".join(map(quoted, kind)) for kind in kinds.values() if len(kind) > 1]:
        note(f"Merged labels that differ only in case or form: {listed(merged, 5)}.")
    return {
        label: unicodedata.normalize("NFC", kind[0]) for kind in kinds.values() for label in kind
    }


def as_known(label: Label, known: Sequence[Label]) -> Label:
    """A label from a file or a command line, in the spelling and the type of a model's labels."""
    for key in (label_text, spelling_key):
        if matches := [each for each in known if key(each) == key(label)]:
            return matches[0]
    kind = type(known[0])
    with suppress(ValueError):
        if kind is not bool and label_text(kind(label)).removesuffix(".0") == label_text(label):
            return kind(label)
    return label


def warn_of_slips(labels: Iterable[Label]) -> None:
    counts = Counter(label for label in labels if isinstance(label, str))
    common = {spelling_key(label): label for label in counts if counts[label] >= _TIMES_COMMONER}
    slips = []
    for label in [label for label in counts if counts[label] <= _RARE and len(label) > 3]:
        key = spelling_key(label)
        near = [other for other in common if abs(len(other) - len(key)) <= 1]
        own = len(spelling_key(label_text(child_of(label))))  # a shared parent makes no likeness
        likeness = 1 - max((1 - _LIKENESS) * own, 1.01) / len(key)
        for other in get_close_matches(key, near, 1, likeness):
            # "tier 1" and "tier 2" are meant to differ.
            numbered = re.sub(r"\d", "", other) == re.sub(r"\d", "", key)
            if not numbered and counts[common[other]] >= _TIMES_COMMONER * counts[label]:
                slips.append(f"{quoted(label)} for {quoted(common[other])}")
    marked = defaultdict(list)
    for label in sorted(counts, key=lambda label: -counts[label]):
        marked[re.sub(r"[\s_.,;:!'’-]", "", spelling_key(label))].append(label)
    for key, (usual, *others) in marked.items():
        if key.isalpha():  # "1.1" and "11" are meant to differ
            slips += [f"{quoted(label)} for {quoted(usual)}" for label in others]
    if slips := [*dict.fromkeys(slips)]:
        warn(f"Is this a typo: {listed(slips, 5)}? Each spelling was kept as a label of its own.")
    if joined := [y for y in counts if ";" in y and any(p.strip() in counts for p in y.split(";"))]:
        warn(
            f"{quoted(joined[0])} was read as one label. If it is several, add "
            f"{option('multi_label', True)}."
        )


def typed_labels(lines: Iterable[str]) -> list[str]:
    """From "billing, late delivery". A label with a comma in it stands in double quotes."""
    names = []
    for line in (line for text in lines for line in text.splitlines()):
        separator = next((mark for mark in ",;，、" if mark in line), ",")
        names += next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [*filter(None, map(trimmed, names))]
