"""The part of a helpdesk message that its sender wrote."""

import re
from contextlib import suppress
from html import unescape
from html.parser import HTMLParser

_HTML = re.compile(r"</[a-z]\w{0,9}>|<(br|hr|p|div) ?/?>|<img [^<>]{1,500}>", re.IGNORECASE)
_ENTITY = re.compile(r"&(#\d{1,7}|#x[\da-f]{1,6}|\w{2,8});", re.IGNORECASE)
_BLOCKS = {"br", "div", "p", "li", "tr", "h1", "h2", "h3", "hr", "table", "blockquote"}
_UNSEEN = {"script", "style", "head", "blockquote"}

# From any of these on, the rest is an earlier message or a signature.
_END = re.compile(
    r"""^[ \t]*(
        (On|Le|Am|El|Il|Op|Em)\ (?=[^\n]{0,40}\d)[^\n]{5,200}(\n[^\n]{0,200})?
            \b(wrote|a\ écrit|escribió|ha\ scritto|escreveu|(schrieb|schreef)[^\n]{0,100})\ ?:
        | -{2,20}\ ?(Original\ Message|Reply\ above\ this\ line)\ ?-{2,20}
        | (From|Von|De)\ ?:\ [^\n]{1,200}\n
            [ \t]*((Sent|Date|Gesendet|Envoyé|Enviado)\ ?:|To:(?=[^\n]{0,300}@))[^\n]{0,300}
        | -- | _{10,200}
        | (Sent\ from\ my|Get\ Outlook\ for)\ [^\n]{1,40}
    )[ \t]*$""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_FAREWELL = re.compile(
    r"((best|kind|warm|many|with) )?(regards|thanks|wishes)|thank you|best|cheers|"
    r"(yours )?(sincerely|faithfully)|mit freundlichen grüßen|cordialement|saludos",
    re.IGNORECASE,
)
# After a farewell, a signature is at most this many lines, each of at most this many words.
_SIGNATURE_LINES, _SIGNATURE_WORDS = 6, 6
_GREETING_WORDS = 3


def without_trimmings(text: str) -> str:
    """Without HTML, quoted replies and a signature. If that is all there is, it is kept."""
    text = re.sub(r"\r\n?", "\n", text)
    own = _visible(text, _UNSEEN)
    if end := next(
        (match for match in _END.finditer(own) if _ends_the_message(own[: match.start()])), None
    ):
        own = own[: end.start()]
    lines = [line for line in map(str.strip, own.split("\n")) if line and not line.startswith(">")]
    for at in range(max(1, len(lines) - _SIGNATURE_LINES - 1), len(lines)):
        # Thanks may also open a message.
        said = len(" ".join(lines[:at]).split()) > _GREETING_WORDS
        signed = all(map(_is_short, lines[at + 1 :]))
        if said and signed and _FAREWELL.fullmatch(lines[at].rstrip(",.! ")):
            lines = lines[:at]
            break
    return "\n".join(lines) or _visible(text, _UNSEEN - {"blockquote"}).strip() or text


def _ends_the_message(before: str) -> bool:
    """A message that was forwarded is the point of the one that carries it."""
    return bool(before.strip()) and "forwarded message" not in before[-100:].lower()


def _is_short(line: str) -> bool:
    words = len(line.split())
    is_sentence = line.endswith("?") or (line.endswith((".", "!")) and words > 2)
    return words <= _SIGNATURE_WORDS and not is_sentence


def _visible(text: str, unseen: set[str]) -> str:
    if not _HTML.search(text):
        return _ENTITY.sub(lambda entity: unescape(entity[0]), text)
    reader = _HtmlReader(unseen)
    with suppress(AssertionError):  # how the parser gives up on a malformed declaration
        reader.feed(text)
        reader.close()
    return "".join(reader.parts).replace("\xa0", " ")


class _HtmlReader(HTMLParser):
    def __init__(self, unseen: set[str]) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen, self._depth = unseen, 0

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._depth += tag in self._unseen
        self.parts.append("\n" * (tag in _BLOCKS) + " " * (tag == "td"))

    def handle_endtag(self, tag: str) -> None:
        self._depth = max(0, self._depth - (tag in self._unseen))
        self.parts.append("\n" * (tag in _BLOCKS))

    def handle_data(self, data: str) -> None:
        if not self._depth:
            self.parts.append(data)
