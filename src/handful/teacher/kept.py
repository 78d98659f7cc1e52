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
    """Those to one `task`. Each is filed under a hash, so the file holds no text that was sent."""

    def __init__(self, *task: str) -> None:
        self._path = user_state_path("handful") / "teacher" / f"{text_key(repr(task)).hex()}.jsonl"
        self._answers: dict[str, Any] = {}
        self._retries = Counter[str]()
        self._lock = threading.Lock()
        self._append("\n")  # after a line that a kill cut short, and before anything is paid for
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError, TypeError, KeyError):
                record = json.loads(line)
                if isinstance(record, dict):
                    self._retries[record["key"]] += record["retries"]
                    continue
                key, *answer = record  # a key alone takes its answer back
                self._answers.pop(key, None)
                self._answers.update(zip([key], answer, strict=False))

    def __bool__(self) -> bool:
        return any(answer is not None for answer in self._answers.values())

    def __contains__(self, text: str) -> bool:
        return bool(self._answers) and text_key(text).hex() in self._answers

    def get(self, text: str) -> Any:
        return self._answers.get(text_key(text).hex())

    def __setitem__(self, text: str, answer: Any) -> None:
        self._answers[key := text_key(text).hex()] = answer
        self._append(json.dumps([key, answer]) + "\n")

    def __delitem__(self, text: str) -> None:
        self._answers.pop(key := text_key(text).hex(), None)
        self._append(json.dumps([key]) + "\n")

    def add_retries(self, text: str, count: int) -> None:
        """Note calls about a text that count towards the budget, besides the one that answered."""
        if count:
            self._retries[key := text_key(text).hex()] += count
            self._append(json.dumps({"key": key, "retries": count}) + "\n")

    def count_retries(self, texts: Iterable[str]) -> int:
        return sum(self._retries[text_key(text).hex()] for text in texts) if self._retries else 0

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
