"""Labels as people type them into cells."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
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
    """Return a key that is equal for spellings that differ only in case, Unicode form or spaces.

    It is also equal for 1 and the 1.0 that pandas makes of it.
    """
    key = " ".join(unicodedata.normalize("NFKC", label_text(label)).casefold().split())
    return key[:-2] if key.endswith(".0") and key[:-2].lstrip("-").isdecimal() else key


def code_key(code: Label) -> str:
    """Return a key that is equal for 1, "01" and "1 - Billing"."""
    key = spelling_key(code)
    if coded := CODED.fullmatch(key):
        key = coded[1] or coded[3]
    whole_number = re.fullmatch(r"0*(\d+)(\.00+)?", key)
    return whole_number[1] if whole_number else key


def tidy_answers(answers: Sequence[Answer | None], typed: bool) -> list[Answer | None]:
    """Give a column's labels one type, and each label one spelling.

    Labels of mixed types become text, unless the file's format has `typed` values.
    """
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
    """Map each spelling of a label to its commonest one."""
    counts = Counter(label for label in labels if isinstance(label, str))
    groups = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label.swapcase())):
        groups[spelling_key(label)].append(label)
    if merged := [" = ".join(map(quoted, group)) for group in groups.values() if len(group) > 1]:
        note(f"Merged labels that differ only in case or form: {listed(merged, 5)}.")
    return {
        label: unicodedata.normalize("NFC", group[0])
        for group in groups.values()
        for label in group
    }


def as_known(label: Label, known: Sequence[Label]) -> Label:
    """Return a label in the spelling and the type of the `known` labels, as far as it can be."""
    for key in (label_text, spelling_key):
        wanted = key(label)
        for candidate in known:
            if key(candidate) == wanted:
                return candidate
    kind = type(known[0])
    with suppress(ValueError):
        if kind is not bool and label_text(kind(label)).removesuffix(".0") == label_text(label):
            return kind(label)
    return label


def warn_of_slips(labels: Iterable[Label]) -> None:
    """Warn of labels that look like typos of others, or like several labels in one cell."""
    counts = Counter(label for label in labels if isinstance(label, str))
    pairs = [*_rare_near_twins(counts), *_punctuation_twins(counts)]
    if slips := [*dict.fromkeys(f"{quoted(slip)} for {quoted(usual)}" for slip, usual in pairs)]:
        warn(f"Is this a typo: {listed(slips, 5)}? Each spelling was kept as a label of its own.")
    if joined := [y for y in counts if ";" in y and any(p.strip() in counts for p in y.split(";"))]:
        warn(
            f"{quoted(joined[0])} was read as one label. If it is several, add "
            f"{option('multi_label', True)}."
        )


def _rare_near_twins(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    """Yield each rare label that is spelled nearly as a far commoner one, with that one."""
    common = {spelling_key(label): label for label in counts if counts[label] >= _TIMES_COMMONER}
    for label in [label for label in counts if counts[label] <= _RARE and len(label) > 3]:
        key = spelling_key(label)
        if len(key) < 2:  # The rest of the label was white space.
            continue
        candidates = [other for other in common if abs(len(other) - len(key)) <= 1]
        # Only the child's length sets how much may differ, since siblings share their parent.
        child_length = len(spelling_key(label_text(child_of(label))))
        cutoff = 1 - max((1 - _LIKENESS) * child_length, 1.01) / len(key)
        for other in get_close_matches(key, candidates, 1, cutoff):
            # "tier 1" and "tier 2" are meant to differ.
            is_numbered = re.sub(r"\d", "", other) == re.sub(r"\d", "", key)
            if not is_numbered and counts[common[other]] >= _TIMES_COMMONER * counts[label]:
                yield label, common[other]


def _punctuation_twins(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    """Yield each label that differs from a commoner one only in punctuation, with that one."""
    by_letters = defaultdict(list)
    for label in sorted(counts, key=lambda label: -counts[label]):
        by_letters[re.sub(r"[\s_.,;:!'’-]", "", spelling_key(label))].append(label)
    for letters, (usual, *others) in by_letters.items():
        if letters.isalpha():  # "1.1" and "11" are meant to differ.
            yield from ((label, usual) for label in others)


def typed_labels(lines: Iterable[str]) -> list[str]:
    """Split lines such as "billing, late delivery". A label with a comma stands in quotes."""
    names = []
    for line in (line for text in lines for line in text.splitlines()):
        separator = next((mark for mark in ",;，、" if mark in line), ",")
        names += next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return [*filter(None, map(trimmed, names))]
