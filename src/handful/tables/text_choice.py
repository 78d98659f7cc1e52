"""Choosing the column of texts, where nobody has named it."""

import re
from collections.abc import Sequence

from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.notices import note
from handful.tables.names import EXPLANATION_NAMES, TEXT_NAMES, first_tier, name_key
from handful.tables.roles import Profile, profiles_of
from handful.tables.table import Table

_TEXT_WORD = re.compile(r"\b(text|body|content|message|comments?|review|feedback|verbatim)\b")
_REPLY_WORD = re.compile(r"\b(reply|replies|response|owner|agent|developer|internal|translated)\b")
_HEADINGS = ("subject", "title", "summary", "headline")


def choose_text_column(table: Table) -> str | None:
    """Return the column whose cells are the texts, or None if none looks as if they were."""
    profiles = profiles_of(table)
    for profile in profiles:
        if name_key(profile.name) == "text" and profile.values:
            return profile.name
    chosen = _likeliest_texts(profiles) or _with_best_names(profiles)
    if len({name_key(profile.name) for profile in chosen}) > 1:
        names = listed((quoted(profile.name) for profile in chosen), 10)
        raise HandfulError(
            f"Any of {names} could be the text in {table.name}. Name one with "
            f"{option('text_column')}, or repeat that to read several as one text."
        )
    if chosen and name_key(chosen[0].name) != "text":
        note(f'Using the column "{chosen[0].name}" of {table.name} as the text.')
    return chosen[0].name if chosen else None


def text_column_by_name(table: Table) -> str | None:
    """Return the column that a stamp means when it names none: the one with the usual name."""
    named = _with_best_names(profiles_of(table))
    is_plain = len(named) == 1 and (name_key(named[0].name) == "text" or named[0].is_varied)
    return named[0].name if is_plain else None


def _likeliest_texts(profiles: Sequence[Profile]) -> list[Profile]:
    """Return the columns that are most like the texts. Several mean that there is a tie."""
    prose = [
        profile
        for profile in profiles
        if profile.is_prose and profile.role in ("text", "ignored")
        if profile.name.strip() and not profile.name.endswith(EXPLANATION_NAMES)
    ]
    sentences = [profile for profile in prose if not profile.is_capitalised]
    fitting = [each for each in profiles if each.is_varied and not _is_outweighed(each, sentences)]
    if named := _with_best_names(fitting):
        return [profile for profile in named if profile in prose] or named
    chosen = sentences or prose
    chosen = [each for each in chosen if not _REPLY_WORD.search(name_key(each.name))] or chosen
    return [each for each in chosen if _TEXT_WORD.search(name_key(each.name))] or chosen


def _with_best_names(profiles: Sequence[Profile]) -> list[Profile]:
    plain = [profile for profile in profiles if not profile.is_nested]
    names = first_tier([profile.name for profile in plain], TEXT_NAMES)
    return [profile for profile in plain if profile.name in names]


def _is_outweighed(profile: Profile, prose: Sequence[Profile]) -> bool:
    """Return whether another column of `prose` is the likelier text, whatever this one's name.

    That is so if this one is mostly empty, or is a short title or a reply beside the other.
    """
    key = name_key(profile.name)
    for other in prose:
        other_key = name_key(other.name)
        if other is profile or (_REPLY_WORD.search(other_key) and profile.values):
            continue
        is_mostly_empty = 2 * profile.filled < other.filled
        is_heading = key in _HEADINGS and other.words > 2 * profile.words
        is_reply = _REPLY_WORD.search(key) and _TEXT_WORD.search(other_key)
        if is_mostly_empty or ((is_heading or is_reply) and 2 * other.filled > profile.filled):
            return True
    return False
