"""Reading why a request got no reply, from the many forms that providers give their errors."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from handful.core.errors import option, quoted
from handful.teacher.options import KEY_VARIABLE, TIMEOUT_VARIABLE


class Cause(Enum):
    KEY = auto()
    PERMISSION = auto()
    CREDIT = auto()
    NOT_FOUND = auto()
    ADDRESS = auto()
    UNREACHABLE = auto()
    TIMEOUT = auto()
    RATE_LIMIT = auto()
    BUSY = auto()  # The server is overloaded, or is loading the model.
    FILTERED = auto()  # A content filter stopped this one text.
    TOO_LONG = auto()
    BAD_REQUEST = auto()  # Either this text or a field of the request may be at fault.


_ADDRESS = f"Check {option('teacher_url')}, which usually ends in /v1."
TURN_THINKING_OFF = f"turn its thinking off with {option('teacher_options')}"
_FIXES = {
    Cause.KEY: f"Put a valid key in the variable {KEY_VARIABLE}.",
    Cause.PERMISSION: f"Check that the key in the variable {KEY_VARIABLE} may use this model.",
    Cause.CREDIT: "The account has no credit left. Add some, or raise the key's spending limit.",
    Cause.NOT_FOUND: f"Check the model's name in {option('teacher')}. {_ADDRESS}",
    Cause.ADDRESS: _ADDRESS,
    Cause.UNREACHABLE: f"Start its server, or check your connection and proxy. {_ADDRESS}",
    Cause.TIMEOUT: f"Set {TIMEOUT_VARIABLE} to more seconds, or {TURN_THINKING_OFF}.",
    Cause.RATE_LIMIT: "That is its rate limit, or the end of your quota. Wait a while.",
    Cause.BUSY: "Try again later.",
    Cause.FILTERED: "Its content filter does not let these texts through. Try another teacher.",
    Cause.TOO_LONG: "Give the server a longer context, or shorten the labels' descriptions.",
    Cause.BAD_REQUEST: f"To change the request, use {option('teacher_options')}.",
}
_CAUSE_BY_STATUS = {
    401: Cause.KEY,
    402: Cause.CREDIT,
    403: Cause.PERMISSION,
    404: Cause.NOT_FOUND,
    407: Cause.UNREACHABLE,
    408: Cause.TIMEOUT,
    409: Cause.BUSY,
    413: Cause.TOO_LONG,
    429: Cause.RATE_LIMIT,
}
# A 400 can mean nearly anything: Gemini sends one for a bad key, and Anthropic for no credit.
_CAUSE_BY_WORDS = {
    Cause.FILTERED: r"content.?(filter|policy)|invalid_prompt",
    Cause.TOO_LONG: r"context.(length|size|window)|too long|maximum (model len|number of tokens)",
    Cause.KEY: r"api.?key",
    Cause.CREDIT: r"credit|billing|usage limit",
    Cause.BUSY: r"loading|not (yet )?loaded|unloaded",
    Cause.NOT_FOUND: r"not a valid model|invalid model|model_not_found",
}


@dataclass(eq=False)
class Failure(Exception):
    """A request that got no reply. `what` is a sentence's part after "The teacher", with no key."""

    cause: Cause
    what: str
    details: str = ""  # The error's message, code and parameter.
    seconds_to_wait: float | None = None  # It is None unless the server names a time.

    def names(self, field: str) -> bool:
        return field in self.details.lower()

    @property
    def explanation(self) -> str:
        return f"{self.what}. {_FIXES[self.cause]}"


def read_failure(status: int, headers: Mapping[str, str], body: Any) -> Failure:
    """Return the failure that a response reports. The `body` is its JSON, or else its text."""
    error = _error_in(body)
    if status == 200:  # OpenRouter has sent its headers by the time that a model fails.
        status = error["code"] if isinstance(error.get("code"), int) else 502
    message = str(error.get("message") or error.get("detail") or "no reason given")
    metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    if "raw" in metadata:  # OpenRouter passes on the words of the model's own provider here.
        message = f"{message}: {metadata['raw']}"
    details = " ".join([message, *(str(error.get(name) or "") for name in ("code", "param"))])
    seconds = _seconds_to_wait(headers, error)
    if status == 403 and metadata.keys() & {"reasons", "flagged_input", "patterns"}:
        cause = Cause.FILTERED
    elif "insufficient_quota" in (error.get("code"), error.get("type")):  # OpenAI's has a 429.
        cause = Cause.CREDIT
    elif status in (400, 422):
        causes = (key for key, words in _CAUSE_BY_WORDS.items() if re.search(words, details, re.I))
        cause = next(causes, Cause.BAD_REQUEST)
    else:
        cause = _CAUSE_BY_STATUS.get(status, Cause.BUSY if status >= 500 else Cause.ADDRESS)
    return Failure(cause, f"answered {status}: {quoted(message, 300)}", details, seconds)


def _error_in(body: Any) -> dict[str, Any]:
    """Unwrap an error. Gemini puts it in a list, and it may be an object or a bare message."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and body.get("error"):
        body = body["error"]
    return body if isinstance(body, dict) else {"message": body}


def _seconds_to_wait(headers: Mapping[str, str], error: Mapping[str, Any]) -> float | None:
    with suppress(KeyError, ValueError):
        return int(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return int(headers["retry-after"])
    with suppress(KeyError, ValueError, TypeError):
        return (parsedate_to_datetime(headers["retry-after"]) - datetime.now(UTC)).total_seconds()
    # Gemini gives the wait among the error's details.
    delay = re.search(r"retryDelay\W+(\d+(\.\d+)?)s", str(error.get("details")))
    return float(delay[1]) if delay else None
