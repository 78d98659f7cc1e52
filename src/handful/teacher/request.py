"""The fields of a chat request: the user's own, and defaults that adapt to the model."""

import json
import re
import threading
from collections.abc import Mapping
from typing import Any

from handful.teacher.failures import Failure

Message = dict[str, str]
Fields = dict[str, Any]

# Ollama ignores the newer name, and would then have no limit, so the older one is tried first.
_OLD_LIMIT, _NEW_LIMIT = "max_tokens", "max_completion_tokens"
# The tokens that a reply may have, and those for a model that cannot be kept from thinking.
_TOKENS, _THINKING_TOKENS = 1024, 4096
# The first is for llama.cpp and vLLM, and the second for Ollama and most hosted services.
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}


class RequestFields:
    """The fields that go with every request of a run. Threads may share it.

    A field that the user has `given` is never changed, and is left out if it is None. Each method
    that adapts the defaults takes the fields that were `sent`, and returns whether the next request
    will differ from them, since another thread may have adapted them already.
    """

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given, self._lock = given, threading.Lock()
        defaults: Fields = {"temperature": 0}
        if not given.keys() & {_OLD_LIMIT, _NEW_LIMIT}:
            defaults[_OLD_LIMIT] = _TOKENS
        self._defaults = {name: value for name, value in defaults.items() if name not in given}
        self._may_stop_thinking = not re.search("reason|think", json.dumps({**given}))

    def current(self) -> Fields:
        fields = {**self._defaults, **self._given}
        return {name: value for name, value in fields.items() if value is not None}

    def avoid(self, refusal: Failure, sent: Fields) -> bool:
        """Drop or rename the default that a server has refused."""
        with self._lock:
            if self.current() == sent:
                defaults = {**self._defaults}
                thinking = [name for name in _NO_THINKING if name in defaults]
                named = [name for name in ("temperature", *thinking) if refusal.names(name)]
                if _OLD_LIMIT in defaults and refusal.names(_OLD_LIMIT):
                    defaults[_NEW_LIMIT] = defaults.pop(_OLD_LIMIT)
                elif suspects := named or thinking:  # Some refusals name no field.
                    defaults.pop(suspects[0], None)
                self._defaults = defaults
            return self.current() != sent

    def make_room_to_answer(self, sent: Fields) -> bool:
        """After thinking has used up a reply, turn it off or, failing that, allow more tokens."""
        with self._lock:
            if self.current() == sent and self._may_stop_thinking:
                self._may_stop_thinking = False
                self._defaults = {**self._defaults, **_NO_THINKING}
            elif self.current() == sent:
                limits = self._defaults.keys() & {_OLD_LIMIT, _NEW_LIMIT}
                self._defaults = {**self._defaults, **dict.fromkeys(limits, _THINKING_TOKENS)}
            return self.current() != sent
