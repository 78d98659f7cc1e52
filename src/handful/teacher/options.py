"""What a user says of a teacher. It is never remembered, so no file can name one for them."""

from dataclasses import dataclass
from ipaddress import ip_address
from numbers import Integral
from urllib.parse import urlsplit

from handful.core.errors import HandfulError, option, quoted

KEY_VARIABLE = "HANDFUL_TEACHER_KEY"
USUAL_CALLS, USUAL_CELLS = 500, 5000
_LONGEST_ADDRESS = 2000
_EXAMPLE = "http://localhost:11434/v1"


@dataclass(frozen=True)
class TeacherOptions:
    """Either a `model` at a `url`, or a `column` of another model's answers."""

    model: str = ""
    url: str = ""
    column: str = ""
    budget: int | None = None
    drops: bool = False  # whether earlier answers stop teaching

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

    def __bool__(self) -> bool:
        return bool(self.model or self.column)

    @property
    def name(self) -> str:
        return self.model or self.column

    @property
    def most(self) -> int:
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


def _require_address(url: str) -> None:
    if "@" in url or "?" in url:  # which is not shown again
        raise HandfulError(
            f"The teacher's address has an @ or a ?, and so may hold a secret. Give the address "
            f"alone, and the key in the variable {KEY_VARIABLE}."
        )
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable() or " " in url or len(url) > _LONGEST_ADDRESS:
        raise HandfulError(f"The teacher's address is {quoted(url)}. Write it as in {_EXAMPLE}")
