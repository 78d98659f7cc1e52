"""The options of a teacher. They are never remembered, so no file can choose where texts go."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from numbers import Integral
from typing import Any
from urllib.parse import urlsplit

from handful.core.errors import HandfulError, option, quoted

KEY_VARIABLE, TIMEOUT_VARIABLE = "HANDFUL_TEACHER_KEY", "HANDFUL_TEACHER_TIMEOUT"
USUAL_CALLS, USUAL_CELLS = 500, 5000
_LONGEST_ADDRESS = 2000
_EXAMPLE = "http://localhost:11434/v1"
# Handful could not ask its question, or read the reply, if a user changed these.
_OWN_FIELDS = ("model", "messages", "stream")


@dataclass(frozen=True)
class TeacherOptions:
    """Either a `model` at a `url`, or a `column` of another model's answers."""

    model: str = ""
    url: str = ""
    column: str = ""
    budget: int | None = None
    drops: bool = False  # Whether earlier answers stop teaching.
    request: Mapping[str, Any] = field(default_factory=dict)  # Fields to send with every request.

    def __post_init__(self) -> None:
        model, url, column = map(option, ("teacher", "teacher_url", "teacher_column"))
        if self.column and (self.model or self.url):
            raise HandfulError(f"{column} needs no model to ask. Leave out {model} and {url}.")
        if bool(self.model.strip()) != bool(self.url):
            raise HandfulError(
                f"A teacher needs both {model}, the model's name, and {url}, its server's address, "
                f"such as {_EXAMPLE} for Ollama. Nothing was sent."
            )
        if not self.model.isprintable():
            raise HandfulError(f"{model} holds a character that no name has. Type it again.")
        if self.budget is not None and not self:
            raise HandfulError(f"{option('budget')} is a teacher's. Give {model} and {url} too.")
        if self.budget is not None and not (isinstance(self.budget, Integral) and self.budget > 0):
            raise HandfulError(f"The budget is {self.budget!r}. Give a number of calls, 1 or more.")
        if self.url:
            _require_address(self.url)
        _require_fields(self.request)
        if self.request and not self.model:
            raise HandfulError(
                f"{option('teacher_options')} goes to a language model. Give {model} and {url} too."
            )

    def __bool__(self) -> bool:
        return bool(self.model or self.column)

    @property
    def name(self) -> str:
        return self.model or self.column

    @property
    def identity(self) -> tuple[str, ...]:
        """The values that its answers are kept under. Other request options may give others."""
        request = [json.dumps({**self.request}, sort_keys=True)] if self.request else []
        return self.url.rstrip("/"), self.model, *request

    @property
    def most(self) -> int:
        """The budget, in calls or in a column's cells."""
        return int(self.budget or (USUAL_CELLS if self.column else USUAL_CALLS))

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_local(self) -> bool:
        try:
            return self.host == "localhost" or ip_address(self.host).is_loopback
        except ValueError:
            return False


def parse_request_options(assignments: Iterable[str]) -> dict[str, Any]:
    """Read each `NAME=VALUE`. A value is JSON or else text, and a name with dots is nested."""
    request: dict[str, Any] = {}
    for assignment in filter(str.strip, assignments):
        name, equals, written = (part.strip() for part in assignment.partition("="))
        if not (equals and re.fullmatch(r"[\w-]+(\.[\w-]+)*", name)):
            raise HandfulError(  # What was typed is not shown, in case it is a key.
                f"{option('teacher_options')} takes NAME=VALUE, such as reasoning_effort=none."
            )
        *parents, last = name.split(".")
        fields = request
        for parent in parents:
            if not isinstance(fields.get(parent), dict):
                fields[parent] = {}
            fields = fields[parent]
        fields[last] = _parse_value(name, written)
    return request


def _parse_value(name: str, written: str) -> Any:
    try:
        return json.loads(written.lower() if written in ("True", "False") else written)
    except ValueError:
        if written.startswith(("{", "[")):
            raise HandfulError(
                f"The value of {name} in {option('teacher_options')} is not valid JSON. A shell "
                f"may have removed its quotes. Set one field at a time, as in {name}.field=value."
            ) from None
        return written


def _require_fields(request: Mapping[str, Any]) -> None:
    flag = option("teacher_options")
    try:
        json.dumps(dict(**request), allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError):
        raise HandfulError(
            f"{flag} must map the names of a request's fields to values that JSON can hold, as in "
            f"{option('teacher_options', {'reasoning_effort': 'none'})}."
        ) from None
    for name in _OWN_FIELDS:
        if name in request:
            raise HandfulError(f'Handful sets "{name}" itself. Leave it out of {flag}.')


def _require_address(url: str) -> None:
    # Such an address is not shown again. Azure's version is the one query that is no secret.
    if "@" in url or not re.fullmatch(r"[^?]*(\?api-version=[\w.-]{1,30})?", url):
        raise HandfulError(
            f"The teacher's address has an @, or a query other than ?api-version, and so may hold "
            f"a secret. Give the address alone, and the key in the variable {KEY_VARIABLE}."
        )
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable() or " " in url or len(url) > _LONGEST_ADDRESS:
        raise HandfulError(f"The teacher's address is {quoted(url)}. Write it as in {_EXAMPLE}")
