"""Reading the message in an .eml file."""

from typing import Any

import webencodings

from handful.core.email import visible_text
from handful.tables.source import Source


def message_text(source: Source) -> str:
    """Return a message's subject and body, without its other headers and its attachments."""
    from email import message_from_binary_file, policy

    source.require_room_in_memory()
    with source.open() as stream:
        message = message_from_binary_file(stream, policy=policy.default)
    text = ""
    if body := message.get_body(("plain", "html")):
        text = _decode(body.get_payload(decode=True), body.get_content_charset())
        text = visible_text(text) if body.get_content_subtype() == "html" else text
    raw = next((value for name, value in message.raw_items() if name.lower() == "subject"), "")
    return f"{' '.join(_decode_subject(raw).split())}\n{text}".strip()


def _decode_subject(raw: str) -> str:
    """Decode a subject, which may mix plain UTF-8 with encoded words such as `=?gbk?B?...?=`."""
    from email.errors import HeaderParseError
    from email.header import decode_header

    subject = raw.encode(errors="surrogateescape").decode(errors="replace")
    try:
        parts = decode_header(subject)
    except HeaderParseError:  # a damaged encoded word is left as it is
        return subject
    if isinstance(parts[0][0], str):  # there is no encoded word
        return subject
    # `decode_header` turns the plain parts into bytes with this codec.
    return "".join(
        _decode(content, charset) if charset else content.decode("raw-unicode-escape", "replace")
        for content, charset in parts
    )


def _decode(content: Any, charset: str | None) -> str:
    """Decode bytes as a browser would, so that "gb2312" or "shift_jis" means its superset."""
    encoding = charset and charset != "us-ascii" and webencodings.lookup(charset)
    return str(webencodings.decode(content, encoding or "utf-8")[0])
