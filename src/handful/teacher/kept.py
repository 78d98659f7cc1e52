"""A teacher's answers, written down as they come, so that none is paid for twice."""

import json
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from platformdirs import user_state_path

from handful.core.embedded import text_key
from handful.core.errors import HandfulError


class KeptAnswers:
    """The answers to one `task`, in a file of the user's state folder.

    Each is filed under a hash, so the file holds no text that was sent.
    """

    def __init__(self, *task: str) -> None:
        self._path = user_state_path("handful") / "teacher" / f"{text_key(repr(task)).hex()}.jsonl"
        self._answers: dict[str, Any] = {}
        self._retries = Counter[str]()
        self._lock = threading.Lock()
        # This ends any line that a kill cut short, and tests the file before a call is paid for.
        self._append("\n")
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError, TypeError, KeyError):
                record = json.loads(line)
                if isinstance(record, dict):
                    self._retries[record["key"]] += record["retries"]
                    continue
                key, *answer = record
                if answer:
                    self._answers[key] = answer[0]
                else:  # A key alone takes its answer back.
                    self._answers.pop(key, None)

    def __bool__(self) -> bool:
        return any(answer is not None for answer in self._answers.values())

    def __contains__(self, text: str) -> bool:
        return bool(self._answers) and _key(text) in self._answers

    def get(self, text: str) -> Any:
        return self._answers.get(_key(text))

    def __setitem__(self, text: str, answer: Any) -> None:
        self._answers[_key(text)] = answer
        self._append(json.dumps([_key(text), answer]) + "\n")

    def __delitem__(self, text: str) -> None:
        self._answers.pop(_key(text), None)
        self._append(json.dumps([_key(text)]) + "\n")

    def add_retries(self, text: str, count: int) -> None:
        """Note calls about a text that count towards the budget, besides the one that answered."""
        if count:
            self._retries[_key(text)] += count
            self._append(json.dumps({"key": _key(text), "retries": count}) + "\n")

    def count_retries(self, texts: Iterable[str]) -> int:
        return sum(self._retries[_key(text)] for text in texts) if self._retries else 0

    def _append(self, line: str) -> None:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock, self._path.open("a", encoding="ascii") as stream:
                stream.write(line)
        except OSError as error:
            raise HandfulError(
                f"The teacher's answers cannot be kept in {self._path.parent} ({error.strerror}), "
                "so no more are asked for. Check that the disk has room, and that you may write."
            ) from error


def _key(text: str) -> str:
    return text_key(text).hex()
