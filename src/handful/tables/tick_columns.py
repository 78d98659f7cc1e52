"""Reading labels that each have a column, whose cells say whether the label's box is ticked."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from handful.core.answers import Answer
from handful.core.errors import HandfulError, listed, quoted
from handful.core.spelling import spelling_key


def _words(written: str) -> frozenset[str]:
    return frozenset(spelling_key(word) for word in written.split(","))


_TICKED = _words(
    """1, true, t, yes, y, x, [x], checked, selected, ticked, on, quoted, mentioned, present,
    ✓, ✔, ✅, ☑, ☒, ✗, ✘, ×, √, ●, •, +, *, ○, 〇, ja, j, wahr, ausgewählt, genannt, oui, vrai,
    coché, sélectionné, sí, si, s, verdadero, seleccionado, marcado, sì, vero, selezionato, sim,
    verdadeiro, selecionado, waar, sant, sand, sann, kyllä, tosi, tak, prawda, ano, áno, pravda,
    igen, igaz, da, evet, doğru, ya, ναι, да, истина, так,
    כן, نعم, हाँ, 是, 有, はい, 예, 네, có, ใช่"""
)
_UNTICKED = _words(
    """0, false, f, no, n, [ ], unchecked, unselected, not selected, not checked, unticked,
    not ticked, off, not quoted, not mentioned, absent, ☐, ❌, nein, falsch, nicht gewählt,
    nicht ausgewählt, nicht genannt, non, faux, non coché, non sélectionné, falso, no seleccionado,
    no marcado, non selezionato, não, nao, não selecionado, nee, onwaar, nej, nei, falskt, falsk,
    usann, ei, epätosi, nie, fałsz, ne, nepravda, nem, hamis, nu, hayır, yanlış, tidak, όχι, нет,
    ложь, ні, לא, لا, नहीं, 否, 无, 無, いいえ, 아니요, 아니오, không, ไม่"""
)
_UNANSWERED = _words(
    """n/a, na, n.a., n.a, nan, null, none, <na>, not applicable, no answer, not answered,
    not asked, not displayed, skipped, missing, unknown, -, –, —, ., ?, -1, -9, -77, -99, k.a.,
    k. a., keine angabe, nicht zutreffend, n.v.t., nvt, s/o, sans réponse, n/d, ns/nc, no aplica"""
)
# A cross ticks a box, unless other cells have check marks or circles. It then means no.
_CROSSES, _CHECKS = _words("✗, ✘, ×"), _words("✓, ✔, ✅, √, ○, 〇")
_MOST_UNKNOWN_MARKS = 2  # one for yes and one for no


def read_tick_columns(
    name: str, columns: Sequence[str], rows: Mapping[int, Sequence[Any]]
) -> list[Answer | None] | None:
    """Return each row's answer, or None if the cells hold labels and not ticks.

    `rows` are the cells of `columns`, by row number. A row with no yes or no is unlabelled.
    """
    word_of = cache(lambda text: spelling_key(text).removesuffix("\ufe0f"))
    names = [*map(word_of, columns)]
    words = {
        number: [None if cell is None else word_of(str(cell)) for cell in cells]
        for number, cells in rows.items()
    }
    # Some survey tools tick a box by repeating its heading.
    marks = {
        number: ["1" if word == heading else word for word, heading in zip(row, names, strict=True)]
        for number, row in words.items()
    }
    used = {mark for row in marks.values() for mark in row if mark is not None}
    if unknown := used - _TICKED - _UNTICKED - _UNANSWERED:
        _require_labels(name, columns, marks, unknown)
        return None
    if not used:
        return None
    ticked = _TICKED - _CROSSES if used & _CHECKS else _TICKED
    return [
        None
        if all(mark is None or mark in _UNANSWERED for mark in row)
        else Answer.of(column for column, mark in zip(columns, row, strict=True) if mark in ticked)
        for row in marks.values()
    ]


def _require_labels(
    name: str, columns: Sequence[str], marks: Mapping[int, Sequence[str | None]], unknown: set[str]
) -> None:
    """Refuse columns that seem to be boxes with an unknown mark, which would become a label.

    Boxes are told from labels by repetition: a row names each of its labels once, but the marks of
    its boxes repeat.
    """
    filled = [
        [mark for mark in row if mark is not None and mark not in _UNANSWERED]
        for row in marks.values()
    ]
    repeating = sum(len({*row}) < len(row) for row in filled)
    given = [mark for row in filled for mark in row]
    known_words = sum(mark not in unknown and not mark.isdecimal() for mark in given)
    has_two_marks = len(unknown) <= _MOST_UNKNOWN_MARKS and 3 * repeating > sum(map(bool, filled))
    if has_two_marks or 2 * known_words > len(given):
        cells = ((number, mark) for number, row in marks.items() for mark in row)
        number, mark = next((number, mark) for number, mark in cells if mark and mark in unknown)
        raise HandfulError(
            f"{name}, row {number}: {listed(columns)} seem to say yes or no to one label each, "
            f"but {quoted(mark)} could mean either. Write yes or 1 where a label applies, and no "
            "or 0 where it does not."
        )
