"""Cleaning a helpdesk message, so that only the part that its sender wrote is left."""

import re
from html import unescape

_HTML = re.compile(r"</[a-z]\w{0,9}>|<(br|hr|p|div) ?/?>|<img [^<>]{1,500}>", re.IGNORECASE)
# The HTML parser would drop whatever follows these tags.
_PAGE_END = re.compile(r"</(body|html)\s{0,9}>", re.IGNORECASE)
_ENTITY = re.compile(r"&(#\d{1,7}|#x[\da-f]{1,6}|\w{2,8});", re.IGNORECASE)

_ATTRIBUTION = r"""(On|Le|Am|El|Il|Op|Em)\ (?=[^\n]{0,40}\d)[^\n]{5,200}(\n[^\n]{0,200})?
    \b(wrote|a\ écrit|escribió|ha\ scritto|escreveu|(schrieb|schreef)[^\n]{0,100})\ ?:"""
# Where the earlier message is marked line by line, an answer may follow it.
_ANSWERED_QUOTE = re.compile(
    rf"^[ \t]*{_ATTRIBUTION}(?=\s{{1,99}}>)", re.IGNORECASE | re.MULTILINE | re.VERBOSE
)
# From any of these on, the rest is an earlier message or a signature.
_END = re.compile(
    rf"^[ \t]*({_ATTRIBUTION}"
    r"""
        | -{2,20}\ ?(Original\ Message|Reply\ above\ this\ line)\ ?-{2,20}
        | (From|Von|De)\ ?:\ [^\n]{1,200}\n
            (\s{0,9}[^\n]{0,200}(@|Behalf\ Of|Auftrag\ von)[^\n]{0,200}\n){0,2}
            \s{0,20}((Sent|Date|Gesendet|Envoyé|Enviado)\ ?:|To:(?=[^\n]{0,300}@))[^\n]{0,300}
        | -- | _{10,200}
        | (Sent\ from\ my|Get\ Outlook\ for)\ [^\n]{1,40}
    )[ \t]*$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
FAREWELLS = (
    r"(?:(?:best|kind|warm|many|with) )?(?:regards|thanks|wishes)|thank you|best|cheers|"
    r"(?:yours )?(?:sincerely|faithfully)|mit freundlichen grüßen|cordialement|saludos"
)
_FAREWELL = re.compile(FAREWELLS, re.IGNORECASE)
# After a farewell, a signature is at most this many lines, each of at most this many words.
_SIGNATURE_LINES, _SIGNATURE_WORDS = 6, 6
_GREETING_WORDS = 3


def without_trimmings(text: str) -> str:
    """Remove HTML, quoted replies and a signature, unless nothing else would be left."""
    text = re.sub(r"\r\n?", "\n", text)
    body = _ANSWERED_QUOTE.sub("", _visible(text, quotes=False))
    starts = (match.start() for match in _END.finditer(body))
    end = next((start for start in starts if _ends_the_message(body[:start])), len(body))
    body = body[:end]
    lines = [line for line in map(str.strip, body.split("\n")) if line and not line.startswith(">")]
    return "\n".join(_without_signature(lines)) or _visible(text, quotes=True).strip() or text


def _without_signature(lines: list[str]) -> list[str]:
    """Drop a farewell near the end, with the short lines that follow it."""
    for at in range(max(1, len(lines) - _SIGNATURE_LINES - 1), len(lines)):
        # "Thanks" may also open a message, so more than a greeting must come before it.
        follows_message = len(" ".join(lines[:at]).split()) > _GREETING_WORDS
        ends_in_signature = all(map(_is_signature_line, lines[at + 1 :]))
        if follows_message and ends_in_signature and _FAREWELL.fullmatch(lines[at].rstrip(",.! ")):
            return lines[:at]
    return lines


def _ends_the_message(before: str) -> bool:
    """Return whether a header after this text starts a part that can be dropped.

    A forwarded message is kept, because it is the point of the one that carries it.
    """
    return bool(before.strip()) and "forwarded message" not in before[-100:].lower()


def _is_signature_line(line: str) -> bool:
    words = len(line.split())
    is_sentence = line.endswith("?") or (line.endswith((".", "!")) and words > 2)
    return words <= _SIGNATURE_WORDS and not is_sentence


def visible_text(html: str, quotes: bool = True) -> str:
    """Return the text that a browser would show. Without `quotes`, a quoted block becomes ">"."""
    from inscriptis import Inscriptis
    from lxml.etree import SubElement
    from lxml.html import HTMLParser, fromstring

    # Mail often mixes tags with plain lines, so the line breaks stay.
    page = f'<div style="white-space: pre">{_PAGE_END.sub("", html)}</div>'.encode(errors="replace")
    tree = fromstring(page, parser=HTMLParser(encoding="utf-8", huge_tree=True))
    if not quotes:
        for quote in list(tree.iter("blockquote")):
            quote.clear(keep_tail=True)
            quote.text = ">"
    # Bullets and the layout of tables are no part of what was said.
    for element in list(tree.iter("ul", "ol", "li", "table", "tr", "td", "th", "span")):
        if element.tag in ("td", "th"):
            # The space after a cell goes in a new element, because lxml refuses to set a text that
            # holds a control character.
            SubElement(element, "b").text = " "
        element.tag = "b" if element.tag in ("td", "th", "span") else "p"
    return "\n".join(" ".join(line.split()) for line in Inscriptis(tree).get_text().splitlines())


def _visible(text: str, quotes: bool) -> str:
    if _HTML.search(text):
        return visible_text(text, quotes)
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text)
