"""Emoji as their Unicode names. Most encoders know none, and read 👍 and 👎 as the same token."""

import re
import unicodedata
from functools import cache

_BLOCKS = (range(0x2600, 0x27C0), range(0x2B50, 0x2B56), range(0x1F300, 0x1FB00))
# These describe the glyph, and not what it means: ❤ is "heavy black heart".
_GLYPH_WORDS = re.compile(r"\b(heavy|black|white|medium|sign|symbol)\b")
# The Unicode names of these, such as "cross mark", do not say what people mean by them.
_MEANINGS = {"❌": " no, bad ", "✖": " no, bad ", "✅": " yes, good ", "✔": " yes ", "☆": " no "}
_SKIN_TONES = range(0x1F3FB, 0x1F400)


@cache
def emoji_names() -> dict[str, str]:
    """Map each emoji to its name, with a space on either side. Skin tones map to ""."""
    codes = [code for block in _BLOCKS for code in block if code not in _SKIN_TONES]
    names = {chr(code): unicodedata.name(chr(code), "").lower() for code in codes}
    words = {emoji: _GLYPH_WORDS.sub("", name).split() for emoji, name in names.items() if name}
    spaced = {emoji: f" {' '.join(parts)} " for emoji, parts in words.items()}
    return spaced | _MEANINGS | dict.fromkeys(map(chr, _SKIN_TONES), "")


@cache
def _translation() -> dict[int, str]:
    return str.maketrans(emoji_names())


def spell_out_emoji(text: str) -> str:
    return text if text.isascii() else text.translate(_translation())


def has_emoji(text: str) -> bool:
    return not text.isascii() and not emoji_names().keys().isdisjoint(text)
