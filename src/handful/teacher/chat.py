"""Calls to a server that speaks OpenAI's chat protocol, within a budget."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from handful.core.errors import HandfulError, option, quoted, require_extra
from handful.teacher.options import KEY_VARIABLE, TeacherOptions

Message = dict[str, str]

TIMEOUT_VARIABLE = "HANDFUL_TEACHER_TIMEOUT"
_SECONDS, _RETRIES = 60, 3
# Ollama knows no `max_completion_tokens`. The limit leaves a model room to reason.
_PARAMETERS = {"temperature": 0, "max_tokens": 1024}
# The client would add whatever the environment holds for OpenAI's own service.
_HEADERS = {"accept", "accept-encoding", "content-length", "content-type", "host", "user-agent"}
_OF_ONE_TEXT = (400, 413, 422)  # as when it is too long, or a filter refuses it


class Reply(NamedTuple):
    text: str
    trouble: str = ""  # why there is no text


class OutOfCalls(Exception):
    pass


class Chat:
    """Every request counts towards the `calls`, retries too. Threads may share it."""

    def __init__(self, options: TeacherOptions, calls: int) -> None:
        require_extra("teacher", "A teacher", "openai")
        import openai

        self._options, self.left, self._lock = options, calls, threading.Lock()
        self._parameters, self._key, self.seconds = {**_PARAMETERS}, _key_for(options), _timeout()
        self._thread = threading.local()
        # Texts go to the address that was named, and not where it or a proxy would pass them.
        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=not options.is_local,
            event_hooks={"request": [self._before_request]},
        )
        self._client = openai.OpenAI(
            base_url=options.url.rstrip("/").removesuffix("/chat/completions"),
            api_key="none",
            timeout=self.seconds,
            max_retries=_RETRIES,
            http_client=http,
        )

    def close(self) -> None:
        """No request goes out after this."""
        self.left = 0
        self._client.close()

    def reply(self, messages: Sequence[Message]) -> Reply:
        import openai

        parameters, self._thread.is_refused = {**self._parameters}, False
        create: Any = self._client.chat.completions.create
        try:
            found = create(model=self._options.model, messages=messages, **parameters)
        except openai.APIStatusError as error:
            if error.param in parameters:  # as OpenAI's reasoning models refuse both
                self._parameters.pop(str(error.param), None)
                return self.reply(messages)
            if error.status_code in _OF_ONE_TEXT:
                return Reply("", f"the server refused it: {self._words_of(error)}")
            raise self._failure(self._explain(error)) from None
        except (openai.OpenAIError, ValueError) as error:  # the body may be no JSON, or no UTF-8
            if self._thread.is_refused:
                raise OutOfCalls from None
            raise self._failure(self._explain(error)) from None
        return self._read(found)

    def _before_request(self, request: Any) -> None:
        import openai

        with self._lock:
            if self.left <= 0:
                self._thread.is_refused = True
                raise openai.OpenAIError
            self.left -= 1
        for name in {*request.headers} - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _read(self, completion: Any) -> Reply:
        with suppress(AttributeError, LookupError, TypeError):
            choice = completion.choices[0]
            if isinstance(text := choice.message.content, str) and text.strip():
                return Reply(text)
            if choice.finish_reason == "length":
                return Reply("", "it reasoned until it was cut off, so turn its reasoning off")
            return Reply("", "it refused, or said nothing")
        raise self._failure(self._explain(None))

    def _explain(self, error: Exception | None) -> str:
        import openai

        address = f"Check {option('teacher_url')}, which usually ends in /v1."
        if isinstance(error, openai.APITimeoutError):
            return (
                f"gave no answer within {self.seconds:g} s, in {_RETRIES + 1} tries. "
                f"If it is that slow, set {TIMEOUT_VARIABLE} to more seconds."
            )
        if isinstance(error, openai.APIConnectionError):
            cause = self._words_of(error.__cause__ or error)
            return f"cannot be reached: {cause}. Start its server. {address}"
        if not isinstance(error, openai.APIStatusError):
            return f"answered, but not in the chat protocol. {address}"
        key = f"{'Check' if self._key else 'Put its key in'} the variable {KEY_VARIABLE}."
        fixes = {
            401: key,
            403: key,
            404: f"Check the model's name in {option('teacher')}. {address}",
            429: "That is its rate limit, or the end of your quota. Wait a while.",
        }
        status = error.status_code
        fix = fixes.get(status, "Try again later." if status >= 500 else address)
        return f"answered {status}: {self._words_of(error)}. {fix}"

    def _failure(self, what: str) -> HandfulError:
        return HandfulError(f"The teacher at {self._options.url} {what}")

    def _words_of(self, error: BaseException) -> str:
        body = getattr(error, "body", None)
        if isinstance(body, dict):
            body = body.get("message") or body.get("detail") or body
        return quoted(self.without_key(str(body or error)), 200)

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _key_for(options: TeacherOptions) -> str:
    """OpenAI's key goes to no other server."""
    usual = os.environ.get("OPENAI_API_KEY", "") * options.url.startswith("https://api.openai.com/")
    key = os.environ.get(KEY_VARIABLE, usual).strip()
    if not (key.isascii() and key.isprintable()):
        raise HandfulError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
    return key


def _timeout() -> float:
    text = os.environ.get(TIMEOUT_VARIABLE, str(_SECONDS))
    with suppress(ValueError):
        if 0 < float(text) < 86_400:
            return float(text)
    raise HandfulError(f"{TIMEOUT_VARIABLE} is {quoted(text)}. Set it to a number of seconds.")
