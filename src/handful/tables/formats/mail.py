"""A message in an .eml file."""

from typing import Any

from handful.core.email import visible_text
from handful.core.limits import WHOLE_FILE_BYTES, require_modest
from handful.core.notices import warn
from handful.tables.source import Source


def message_text(source: Source) -> str:
    """Its subject and its body, without the other headers and the attachments."""
    from email import message_from_binary_file, policy

    require_modest(source.name, source.size, source.size, WHOLE_FILE_BYTES)
    with source.open() as stream:
        message = message_from_binary_file(stream, policy=policy.default)
    text = ""
    if body := message.get_body(("plain", "html")):
        try:
            text = body.get_content(errors="strict") if body.get_param("charset") else ""
        except (LookupError, UnicodeError):
            warn(f"{source.name} names the wrong character set, so it is read as UTF-8.")
        content: Any = body.get_payload(decode=True)
        text = text or content.decode(errors="replace")
        text = visible_text(text) if body.get_content_subtype() == "html" else text
    return f"{message['subject'] or ''}\n{text}".strip()
